# The first process of a task. Mesos takes its end for the task's, so it stays
# until the command's other processes have had their time, and then ends as the
# command did. Its arguments:
#   $1  how long those processes may live on, in ticks of 50 ms
#   $2  "inline" for a shell line that this shell may run itself, or else "child"
#   $3  globs for the names in the sandbox that outputs are or lie under, joined
#       by "/". If there are any, it also waits after an end of the command's own
#   $4… the command
# Comments are left out of a launch, and ";" takes the place of each line end.

export SCHEDULER_SUPERVISOR="$MESOS_EXECUTOR_ID,$$,"

# Reading all of /proc costs more than a short task does. Within two seconds of
# our start, ids have not come full circle, so only those after ours can be the
# task's. The last field of loadavg is the latest.
scheduler_suspects() { files='/proc/[0-9]*/stat /proc/[0-9]*/environ'
	[ "$SCHEDULER_BEGAN" ] && read now pid </proc/uptime && read pid pid pid pid pid </proc/loadavg || return
	[ $((${now%.*} - ${SCHEDULER_BEGAN%%.*})) -le 1 ] && [ $pid -ge $$ ] && [ $((pid - $$)) -lt 200 ] || return
	files=
	while [ $pid -gt $$ ]
	do [ -e /proc/$pid ] && read -r file </proc/$pid/stat && scheduler_may_be_ours ${file##*)} && files="$files /proc/$pid/stat /proc/$pid/environ"
		pid=$((pid - 1))
	done
}

# This saves most tasks a grep. $2 is a process's parent, and $4 its session.
# Ours cannot join an older session. Our parent's other children, unless it is
# init, are other tasks, and so is what runs in their sessions.
scheduler_may_be_ours() { [ "$4" -lt $$ ] && return 1
	[ "$4" = $$ ] || [ $PPID = 1 ] && return
	[ "$4" = $pid ] || { read -r file </proc/$4/stat && set -- ${file##*)}; }
	[ "$2" != $PPID ]
}

# The task's live processes are those in our session or with our variable.
# macOS has no /proc.
scheduler_find() { rest=
	if [ -e /proc/$$/stat ]
	then scheduler_suspects
		[ "$files" ] && for file in $(LC_ALL=C grep -lsE "^[0-9]+ \(.*\) [^Z] [0-9]+ [0-9]+ $$ [^)]*\$|SCHEDULER_SUPERVISOR=$SCHEDULER_SUPERVISOR" $files)
		do file=${file#/proc/}
			pid=${file%/*}
			[ $pid != $$ ] && [ $pid -gt 1 ] && [ -e /proc/$pid ] && rest="$rest $pid"
		done
	else rest=$(exec pgrep -g $$)
	fi
	[ "$rest" ]
}

# Waits $1 ticks for them, and fails if it had to kill some.
scheduler_wait() { set +efux
	unset IFS
	PATH=/usr/bin:/bin:$PATH
	ticks=$1
	while scheduler_find
	do if [ $((ticks -= 1)) -lt 0 ]
		then kill -s KILL $rest
			return 1
		fi
		sleep 0.05
	done
} 2>/dev/null

# An agent does not list a link that leads nowhere, so we do. $2 is the depth.
scheduler_links() { case $1 in */.|*/..) return;; esac
	if [ -L "$1" ]
	then [ -e "$1" ] || printf '%s\0' "$1" >>.dangling-links
	elif [ -d "$1" ] && [ $2 -lt 256 ]
	then for file in "$1"/* "$1"/.*
		do scheduler_links "$file" $(($2 + 1))
		done
	fi
} 2>/dev/null

# The two files tell the scheduler, which looks for them with the outputs.
scheduler_outputs() { cd "$SCHEDULER_SANDBOX" 2>/dev/null
	if ! scheduler_wait $SCHEDULER_TICKS
	then echo "scheduler: killed what the command had left running, after kill_grace. Outputs may be cut short." >&2
		true >.killed-leftovers
	fi
	IFS=/
	for file in $SCHEDULER_OUTPUTS
	do scheduler_links "./$file" 0
	done
}

SCHEDULER_TICKS=$1 SCHEDULER_OUTPUTS=$3 SCHEDULER_SANDBOX=${MESOS_SANDBOX:-$PWD}
[ "$3" ] && [ -r /proc/uptime ] && read SCHEDULER_BEGAN </proc/uptime

# This costs no further process. Other shells than Debian's replace themselves
# with a line's last program, and a trap would hide a signal that ends it.
if [ $2 = inline ] && [ /bin/sh -ef /bin/dash ]
then trap "scheduler_wait $1; trap - TERM; kill \$\$" TERM
	[ "$3" ] && trap '{ set +ex; } 2>/dev/null; scheduler_outputs' EXIT
	eval "set --;$6"
	exit
fi

# A signal to the whole task is for the command, which would inherit an ignored
# signal but not a caught one.
trap 'SCHEDULER_TERMINATED=1' TERM
trap : HUP INT QUIT USR1 USR2
exec 3>&1 4>&2

# A shell gives 139 for both "exit 139" and a segmentation fault, but complains
# only of the signal, and bash only outside its POSIX mode. Mesos gives 1 for a
# program that is missing.
complaint=$(shift 3
	exec /bin/sh -c 'trap : TERM HUP INT QUIT USR1 USR2
		command set +o posix 2>/dev/null
		(exec >&3 2>&4 3>&- 4>&-
			trap "exit 1" EXIT
			exec "$@")
		exit $?' sh "$@" 2>&1)
status=$?

if [ "$SCHEDULER_TERMINATED" ]
then scheduler_wait $1
elif [ "$3" ]
then scheduler_outputs
fi

if [ "$complaint" ] && [ $status -gt 128 ]
then trap - TERM HUP INT QUIT USR1 USR2
	ulimit -c 0
	kill -$((status - 128)) $$
fi
exit $status
