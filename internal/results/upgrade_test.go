package results

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"example.com/mesos-scheduler/internal/record"
)

// outputsOf reads all files of a job's manifests, by <index>.<attempt>/<path>.
func (r *rig) outputsOf(job record.JobID) tree {
	files := tree{}
	for manifest, err := range r.config.Store.Manifests(job, "") {
		check(r.T, err)
		for _, output := range manifest.Outputs {
			name := strconv.Itoa(manifest.Attempt.Index) + "." + strconv.Itoa(manifest.Attempt.Number) + "/" + output.Path
			if output.Folder {
				files[name+"/"] = ""
				continue
			}
			file, err := r.OpenOutput(output)
			check(r.T, err)
			content, err := io.ReadAll(file)
			check(r.T, errors.Join(err, file.Close()))
			files[name] = string(content)
		}
	}
	return files
}

func TestTheUpgradeFromFormat1SurvivesAKillAtEachStep(t *testing.T) {
	for name, run := range map[string]bool{"server": false, "run": true} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			check(t, os.CopyFS(filepath.Join(home, "state"), os.DirFS("../../scheduler/testdata/format1")))
			want := map[record.JobID]tree{1: {"0.1/out": "good\n"}, 2: {"0.1/out": "stored input\n"}}
			old := filepath.Join(home, "state/jobs/1/outputs")
			tree{"0/.mesos-scheduler-partial/half": "", "1/out": "of a task that failed"}.write(t, old)
			if run {
				tree{"0/mine": "the user's"}.write(t, old)
				check(t, errors.Join(os.Mkdir(home+"/results", 0o755), os.Rename(old, home+"/results/done"), os.Rename(home+"/state/jobs/2/outputs", home+"/results/halfway")))
			} else {
				tree{"0/empty/": "", "0/twin": "good\n"}.write(t, old)
				want[1]["0.1/empty/"], want[1]["0.1/twin"] = "", "good\n"
			}
			results := readTree(t, filepath.Join(home, "results"))

			began, homes := time.Now(), []string{}
			openRig(t, home, run, func() { homes = append(homes, copyOf(t, home)) })
			if homes = append(homes, copyOf(t, home)); len(homes) < 8 {
				t.Fatalf("the upgrade has only %d steps", len(homes))
			}
			for step, home := range homes {
				r := openRig(t, home, run, func() {})
				check(t, r.Sweep(t.Context()))
				wantTree(t, filepath.Join(home, "results"), results)
				if run {
					tree{"done/0/out": "edited"}.write(t, filepath.Join(home, "results"))
				}
				for job, want := range want {
					if got := r.outputsOf(job); !maps.Equal(got, want) {
						t.Errorf("after a kill at step %d job %d has %q, want %q", step, job, got, want)
					}
					if _, err := os.Stat(filepath.Join(r.jobDir(job), "outputs")); !errors.Is(err, fs.ErrNotExist) {
						t.Errorf("after a kill at step %d the old outputs are still there", step)
					}
				}
				_, hasLog := r.SavedLog(t.Context(), record.AttemptID{Job: 1, Index: 1, Number: 1}, "stderr")
				if receipt, err := r.config.Store.Receipt("key"); err != nil || receipt.Time.Before(began) || !hasLog {
					t.Errorf("after a kill at step %d the receipt is %+v, %v; the log is there: %v", step, receipt, err, hasLog)
				}
				r.commit(record.Writes{DeletedJobs: []record.JobID{1}})
				check(t, r.Forget(1))
				r.wantStored("stored input\n")
			}
		})
	}
}
