package artifacts

import (
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/job"
)

// emptySHA256 is the hash of no bytes.
const emptySHA256 = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

var (
	unsafeInName = regexp.MustCompile(`[^A-Za-z0-9._-]+`)
	// Mesos refuses the first two, and libcurl the rest.
	unsafeInURL = regexp.MustCompile(`['\\ ]|[^[:ascii:]]`)
)

// URI returns what makes an agent's fetcher put a normalized input in the
// sandbox. baseURL is where agents reach [Store.Handler], such as
// "http://10.0.0.1:4000". The agent caches stored inputs, but not URLs, whose
// content may change.
//
// An agent that does not use its cache keeps an archive after unpacking it, so
// archives are downloaded into [job.ArchiveFolder], out of the way of inputs and outputs.
func URI(baseURL string, f job.File) mesos.CommandInfo_URI {
	extract := f.Folder || f.Extract
	// An agent does not cache what has no length; it only warns.
	cache := f.URL == "" && f.SHA256 != emptySHA256
	name, output := safeName(path.Base(f.Path)), f.Path
	if extract {
		// The suffix of the URI decides how a cached file is unpacked, and that of
		// the output file how an uncached one is. Both must be in lower case.
		suffix := ".tar"
		if !f.Folder {
			suffix = f.ArchiveSuffix()
		}
		name = "archive" + suffix
		if suffix == ".gz" {
			// Out of the cache it would be named after the cache's own file.
			cache = false
			name = safeName(path.Base(f.Path))
			output = path.Base(f.Path[:len(f.Path)-len(suffix)]) + suffix
		} else {
			output = name
		}
		unique := sha256.Sum256([]byte(f.URL + f.SHA256))
		output = fmt.Sprintf("%s/%x/%s", job.ArchiveFolder, unique[:8], output)
	}
	value := escapeURL(f.URL)
	if f.URL == "" {
		value = strings.TrimSuffix(baseURL, "/") + "/artifacts/" + f.SHA256 + "/" + name
	}
	return mesos.CommandInfo_URI{
		Value:      value,
		OutputFile: &output,
		// Extract is on unless it is set, and Executable turns it off.
		Extract:    &extract,
		Executable: new(f.Executable && !extract),
		Cache:      &cache,
	}
}

// safeName is for people who read logs. The name in the sandbox comes from the
// output file, which needs no escaping.
func safeName(name string) string {
	const maxBytes = 32
	name = unsafeInName.ReplaceAllString(name, "_")
	return name[max(len(name)-maxBytes, 0):]
}

// escapeURL changes as little as it can, since a signed URL must arrive as it
// was signed. It leaves the host alone, and URLs for Hadoop, which decodes nothing.
func escapeURL(raw string) string {
	scheme, rest, _ := strings.Cut(raw, "://")
	if !strings.HasPrefix(scheme, "http") && !strings.HasPrefix(scheme, "ftp") {
		return raw
	}
	authority, tail, _ := strings.Cut(rest, "/")
	tail = unsafeInURL.ReplaceAllStringFunc(tail, func(unsafe string) string {
		return "%" + strings.ReplaceAll(fmt.Sprintf("% X", unsafe), " ", "%")
	})
	return scheme + "://" + strings.ReplaceAll(authority, "'", "%27") + "/" + tail
}
