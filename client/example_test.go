package client_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"example.com/mesos-scheduler/client"
	"example.com/mesos-scheduler/internal/server"
	"example.com/mesos-scheduler/job"
	"example.com/mesos-scheduler/scheduler"
)

func Example() {
	url, dir, stop := startServer() // in place of: scheduler serve
	defer stop()
	ctx := context.Background()
	c := client.New(client.Config{Servers: []string{url}, Token: client.Token("the token")})
	defer c.Close()

	document, err := job.Read(strings.NewReader(`{command: wc -l < example_test.go > lines; echo counted, files: [example_test.go], outputs: [lines]}`), "count.yaml")
	check(err)
	jobs, err := c.Submit(ctx, "", document.Set)
	check(err)
	check(c.Logs(ctx, os.Stdout, &jobs[0], 0, scheduler.LogOptions{Follow: true}))
	check(c.Wait(ctx, jobs, nil))
	saved, err := c.Download(ctx, &jobs[0], client.DownloadOptions{Into: filepath.Join(dir, "results")})
	check(err)
	fmt.Println(jobs[0].Name, jobs[0].State, saved.Files)
	// Output:
	// counted
	// count succeeded 1
}

func startServer() (url, dir string, stop func()) {
	dir, err := os.MkdirTemp("", "example")
	check(err)
	s, err := server.Start(server.Config{Listen: "127.0.0.1:0", Token: "the token", Scheduler: scheduler.Config{StateDir: dir}})
	check(err)
	check(s.Scheduler.Connect(context.Background()))
	return s.URL(), dir, func() {
		check(s.Close())
		check(os.RemoveAll(dir))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
