package blobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
	"gopkg.in/ini.v1"

	"example.com/mesos-scheduler/internal/disk"
)

const (
	bucketScheme = "s3://"
	// requestsAtOnce is how many requests one batch or one move has under way.
	requestsAtOnce  = 8
	triesPerRequest = 3
)

// ErrUnavailable is wrapped by the error of a bucket that does not answer, or that refuses.
var ErrUnavailable = errors.New("cannot use the bucket")

// bucket is the Files under a prefix of an S3 bucket.
type bucket struct {
	client       *minio.Client
	transport    *http.Transport
	name, prefix string
	// trouble is the last failure, until a write succeeds.
	trouble atomic.Pointer[error]
}

// openBucket sends no request. Its settings are the variables that the AWS command line reads.
func openBucket(location string, patience time.Duration) (*bucket, error) {
	b := &bucket{}
	b.name, b.prefix, _ = strings.Cut(strings.TrimPrefix(location, bucketScheme), "/")
	if err := s3utils.CheckValidBucketName(b.name); err != nil {
		return nil, fmt.Errorf("it is not s3://BUCKET/PREFIX: %w", err)
	}
	endpoint, err := url.Parse(cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"))
	if err != nil || endpoint.Host == "" || strings.Trim(endpoint.Path, "/") != "" || (endpoint.Scheme != "http" && endpoint.Scheme != "https") {
		return nil, errors.New("AWS_ENDPOINT_URL must be http://HOST:PORT or https://HOST:PORT, with no path")
	}
	keys, err := accessKeys()
	if err != nil {
		return nil, err
	}
	secure := endpoint.Scheme == "https"
	if b.transport, err = minio.DefaultTransport(secure); err != nil {
		return nil, err
	}
	b.transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: patience}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return movingConn{conn, patience}, nil
	}
	b.client, err = minio.New(endpoint.Host, &minio.Options{Creds: keys, Secure: secure, Transport: b.transport, MaxRetries: triesPerRequest,
		Region: cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))})
	return b, err
}

// accessKeys reads variables, or else the credentials file. The client's own
// providers are not used, since some of them ask the network or run programs.
func accessKeys() (*credentials.Credentials, error) {
	id, secret, token := os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"), os.Getenv("AWS_SESSION_TOKEN")
	home, _ := os.UserHomeDir() // with none, there is no such file
	path := cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), home+"/.aws/credentials")
	if id == "" {
		file, err := ini.LoadSources(ini.LoadOptions{Loose: true, InsensitiveKeys: true, IgnoreInlineComment: true}, path)
		if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
			return nil, err
		} else if err != nil { // its text may quote a secret
			return nil, fmt.Errorf("%s is not a credentials file", path)
		}
		profile := file.Section(cmp.Or(os.Getenv("AWS_PROFILE"), "default"))
		id, secret, token = profile.Key("aws_access_key_id").Value(), profile.Key("aws_secret_access_key").Value(), profile.Key("aws_session_token").Value()
	}
	if id == "" || secret == "" {
		return nil, fmt.Errorf("there are no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or put them in %s", path)
	}
	return credentials.NewStaticV4(id, secret, token), nil
}

// movingConn fails once no byte has moved for a while. A slow transfer may take any time.
type movingConn struct {
	net.Conn
	patience time.Duration
}

func (c movingConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.patience)) // if that fails, so does the read
	return c.Conn.Read(p)
}

func (c movingConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.patience))
	return c.Conn.Write(p)
}

func (b *bucket) key(name string) string { return path.Join(b.prefix, name) }

// explain gives an error of the client its kind, and remembers it.
func (b *bucket) explain(ctx context.Context, err error) error {
	answer, location := minio.ToErrorResponse(err), bucketScheme+path.Join(b.name, b.prefix)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // its URL would show the hash of an input, which is all it takes to read that
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case answer.Code == minio.NoSuchKey:
		return fs.ErrNotExist
	case answer.StatusCode == http.StatusInsufficientStorage || strings.Contains(answer.Code, "QuotaExceeded"):
		err = fmt.Errorf("%w: %s says: %s", disk.ErrNoRoom, location, err.Error())
	default:
		err = fmt.Errorf("%w %s at %s: %s", ErrUnavailable, location, b.client.EndpointURL().Host, err.Error())
	}
	b.trouble.Store(&err)
	return err
}

func (b *bucket) Put(ctx context.Context, name string, content io.Reader, size int64) error {
	_, err := b.client.PutObject(ctx, b.name, b.key(name), content, size, minio.PutObjectOptions{})
	if err == nil {
		b.trouble.Store(nil)
	}
	return b.explain(ctx, err)
}

func (b *bucket) Get(ctx context.Context, name string) (io.ReadCloser, int64, error) {
	body, info, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.name, b.key(name), minio.GetObjectOptions{})
	if err != nil {
		return nil, 0, b.explain(ctx, err)
	}
	return objectBody{body, func(err error) error { return b.explain(ctx, err) }}, info.Size, nil
}

type objectBody struct {
	io.ReadCloser
	explain func(error) error
}

func (o objectBody) Read(p []byte) (int, error) {
	n, err := o.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = o.explain(err)
	}
	return n, err
}

func (b *bucket) Modified(ctx context.Context, name string) (time.Time, error) {
	info, err := b.client.StatObject(ctx, b.name, b.key(name), minio.StatObjectOptions{})
	return info.LastModified, b.explain(ctx, err)
}

func (b *bucket) Remove(ctx context.Context, name string) error {
	if err := b.explain(ctx, b.client.RemoveObject(ctx, b.name, b.key(name), minio.RemoveObjectOptions{})); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (b *bucket) RemoveFolder(ctx context.Context, folder string) error {
	for name, err := range b.list(ctx, folder, true) {
		if err == nil {
			err = b.Remove(ctx, path.Join(folder, name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *bucket) List(ctx context.Context, folder string) iter.Seq2[string, error] {
	return b.list(ctx, folder, false)
}

func (b *bucket) list(ctx context.Context, folder string, deep bool) iter.Seq2[string, error] {
	prefix := b.key(folder) + "/"
	return func(yield func(string, error) bool) {
		for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: prefix, Recursive: deep}) {
			if object.Err != nil {
				yield("", b.explain(ctx, object.Err))
				return
			}
			if name := strings.TrimSuffix(strings.TrimPrefix(object.Key, prefix), "/"); name != "" && !yield(name, nil) {
				return
			}
		}
		if ctx.Err() != nil { // the client ends a listing silently then
			yield("", ctx.Err())
		}
	}
}

// Sync has nothing to do, since a store answers a write once it has it.
func (*bucket) Sync() error { return nil }
