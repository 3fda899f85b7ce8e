package job

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	nameSyntax     = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)
	notInName      = regexp.MustCompile(`[^A-Za-z0-9._-]+`)
	variableSyntax = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
)

// PortVariable returns the variable that holds a task's port: PORT_HTTP for "http".
func PortVariable(port string) string {
	return "PORT_" + variablePart(port)
}

// ServiceVariable returns the variable that lists the addresses of a service's
// port: SERVICE_LLAMA_HTTP for "llama" and "http".
func ServiceVariable(service, port string) string {
	return "SERVICE_" + variablePart(service) + "_" + variablePart(port)
}

func variablePart(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '.' {
			return '_'
		}
		return r
	}, strings.ToUpper(name))
}

// checkName accepts what is safe in a task id, a folder's name, a URL and a variable's name.
func checkName(name string) error {
	switch {
	case len(name) > maxNameBytes:
		return fmt.Errorf("%s is over the limit of %d characters", quote(name), maxNameBytes)
	case !nameSyntax.MatchString(name):
		return fmt.Errorf("%s must start with a letter or digit, and hold only ASCII letters, digits, '-', '_' and '.'", quote(name))
	case onlyDigits(name):
		return fmt.Errorf("%s needs a letter, since digits alone mean a job's id", quote(name))
	}
	return nil
}

func onlyDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

// defaultName names a job after its file, given by an absolute path.
func defaultName(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if strings.EqualFold(name, "job") {
		name = filepath.Base(filepath.Dir(path))
	}
	name = strings.Trim(notInName.ReplaceAllString(name, "-"), "-_.")
	if onlyDigits(name) {
		name = strings.TrimSuffix("job-"+name, "-")
	}
	return name[:min(len(name), maxNameBytes)]
}
