# One task per text. Each leaves its counts in results/wordcount/<index>/counts.txt.
name: wordcount
command: ./count.sh "$TASK_ITEM" > counts.txt && echo "$TASK_ITEM has $(wc -l < counts.txt) different words"
each_line: texts.txt
files: [count.sh, texts/]
outputs: [counts.txt]
resources: {cpus: 0.25, mem: 64MiB}
retries: 1
timeout: 1m
