package api

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"mime/multipart"
	"net/http"
	"os"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"golang.org/x/sync/errgroup"

	"example.com/mesos-scheduler/artifacts"
	"example.com/mesos-scheduler/job"
)

const (
	// hashesPerQuestion keeps a question within maxOtherJSON.
	hashesPerQuestion = 10_000
	uploadsAtOnce     = 4
)

// Uploaded counts the distinct local inputs of some jobs. Content that lies far apart in a table may count again, as skipped.
type Uploaded struct {
	// Sent were missing, and Skipped were on the server already.
	Sent, Skipped int
	// Warnings are those of artifacts.Split.
	Warnings []string
}

// Tell says a line for each warning, and unless the upload has failed one for what was sent.
func (u Uploaded) Tell(say func(string), failure error) {
	for _, warning := range u.Warnings {
		say("warning: " + warning)
	}
	if all := u.Sent + u.Skipped; failure == nil && u.Sent > 0 {
		say(fmt.Sprintf("uploaded %s of %s %s", humanize.Comma(int64(u.Sent)), humanize.Comma(int64(all)), english.PluralWord(all, "input", "")))
	}
}

type uploader struct {
	client *Client
	hasher artifacts.Hasher
	// onlyCounts sends nothing.
	onlyCounts bool
	Uploaded
}

// Upload fills in the hashes of the jobs' local inputs and tables, and sends those that the server lacks.
func (c *Client) Upload(ctx context.Context, hasher artifacts.Hasher, specs []job.Spec) (Uploaded, error) {
	return (&uploader{client: c, hasher: hasher}).upload(ctx, specs)
}

// CountUploads is Upload, except that it sends nothing.
func (c *Client) CountUploads(ctx context.Context, hasher artifacts.Hasher, specs []job.Spec) (Uploaded, error) {
	return (&uploader{client: c, hasher: hasher, onlyCounts: true}).upload(ctx, specs)
}

func (u *uploader) upload(ctx context.Context, specs []job.Spec) (Uploaded, error) {
	var files []job.File
	for i := range specs {
		hashed, err := u.hashInputs(ctx, &specs[i])
		if err != nil {
			return u.Uploaded, inputFault(ctx, fmt.Errorf("job %s: %w", specs[i].Name, err))
		}
		files = append(files, hashed...)
	}
	err := u.sendOneByOne(ctx, files)
	for i := 0; i < len(specs) && err == nil; i++ {
		if specs[i].LocalRows() != nil {
			err = u.sendTable(ctx, &specs[i])
		}
	}
	return u.Uploaded, err
}

func (u *uploader) hashInputs(ctx context.Context, spec *job.Spec) (hashed []job.File, _ error) {
	warnings, err := artifacts.Split(ctx, spec)
	if err != nil {
		return nil, err
	}
	u.Warnings = append(u.Warnings, warnings...)
	files := []*job.File{spec.Executor}
	for i := range spec.Files {
		files = append(files, &spec.Files[i])
	}
	for _, file := range files {
		if file == nil || file.Source == "" {
			continue
		}
		if err := u.hasher.Hash(ctx, file); err != nil {
			return nil, err
		}
		hashed = append(hashed, *file)
	}
	return hashed, nil
}

// missing counts the contents that the server lacks, and returns one file for each that is to be sent.
func (u *uploader) missing(ctx context.Context, files []job.File) (missing []job.File, _ error) {
	byHash := map[string]job.File{}
	for _, file := range files {
		byHash[file.SHA256] = file
	}
	for hashes := range slices.Chunk(slices.Sorted(maps.Keys(byHash)), hashesPerQuestion) {
		list, err := post[hashList](ctx, u.client, request{path: "/artifacts/missing"}, hashList{hashes})
		if err != nil {
			return nil, err
		}
		for _, sha := range list.SHA256 {
			if file, ours := byHash[sha]; ours {
				missing = append(missing, file)
			}
		}
	}
	u.Sent, u.Skipped = u.Sent+len(missing), u.Skipped+len(byHash)-len(missing)
	if u.onlyCounts {
		return nil, nil
	}
	return missing, nil
}

func (u *uploader) sendOneByOne(ctx context.Context, files []job.File) error {
	missing, err := u.missing(ctx, files)
	if err != nil {
		return err
	}
	uploads, ctx := errgroup.WithContext(ctx)
	uploads.SetLimit(uploadsAtOnce)
	for _, file := range missing {
		uploads.Go(func() error { return u.sendOne(ctx, file) })
	}
	return uploads.Wait()
}

func (u *uploader) sendOne(ctx context.Context, file job.File) error {
	put := request{method: http.MethodPut, path: "/artifacts/" + file.SHA256}
	return u.stream(ctx, put, func(w io.Writer) error { return artifacts.WriteContent(w, file) })
}

// sendTogether takes one request, whose files the server syncs at once.
func (u *uploader) sendTogether(ctx context.Context, files []job.File) error {
	missing, err := u.missing(ctx, files)
	if err != nil || missing == nil {
		return err
	}
	body := bufio.NewWriterSize(nil, 256<<10)
	form := multipart.NewWriter(body)
	return u.stream(ctx, request{method: http.MethodPost, path: "/artifacts", contentType: form.FormDataContentType()}, func(w io.Writer) error {
		body.Reset(w)
		for _, file := range missing {
			part, err := form.CreateFormFile("file", file.SHA256)
			if err == nil {
				err = artifacts.WriteContent(part, file)
			}
			if err != nil {
				return err
			}
		}
		return errors.Join(form.Close(), body.Flush())
	})
}

// sendTable sends the rows' files as the table is written, and then the table, whose hash is known only then.
func (u *uploader) sendTable(ctx context.Context, spec *job.Spec) error {
	temp, err := os.CreateTemp("", "mesos-scheduler-table-")
	if err != nil {
		return err
	}
	defer temp.Close()
	if err := os.Remove(temp.Name()); err != nil { // so that no crash leaves it behind
		return err
	}
	var sendErr error
	err = u.hasher.WriteTable(ctx, temp, spec, func(files []job.File) error {
		sendErr = u.sendTogether(ctx, files)
		return sendErr
	})
	if sendErr != nil {
		return sendErr
	} else if err != nil {
		return inputFault(ctx, fmt.Errorf("job %s: %w", spec.Name, err))
	}
	// The table is not one of the user's inputs, so it is not counted.
	list, err := post[hashList](ctx, u.client, request{path: "/artifacts/missing"}, hashList{[]string{spec.Table.SHA256}})
	if err != nil || len(list.SHA256) == 0 || u.onlyCounts {
		return err
	}
	content := io.NewSectionReader(temp, 0, math.MaxInt64)
	return u.client.copyTo(ctx, io.Discard, request{method: http.MethodPut, path: "/artifacts/" + spec.Table.SHA256, body: content, waits: true})
}

// stream sends a body as write makes it, such as a folder as it is archived.
func (u *uploader) stream(ctx context.Context, r request, write func(io.Writer) error) error {
	body, pipe := io.Pipe()
	written := make(chan error, 1)
	go func() {
		err := write(pipe)
		pipe.CloseWithError(err)
		written <- err
	}()
	r.body, r.waits = body, true
	err := u.client.copyTo(ctx, io.Discard, r)
	body.Close()
	if readErr := <-written; readErr != nil && !errors.Is(readErr, io.ErrClosedPipe) {
		return inputFault(ctx, readErr)
	}
	return err
}

// inputFault makes an input that cannot be read the kind of error that the scheduler makes it.
func inputFault(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return badRequest("%v", err)
}
