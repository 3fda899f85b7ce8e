package job

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

var (
	yamlError     = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
	slashComment  = regexp.MustCompile(`(^|\s)//`)
	// Escaped backslashes are matched too, so that `\\ud83d` is not taken for an escape.
	jsonEscape = regexp.MustCompile(`\\[\\/]|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w`)
)

// readText returns the job file as UTF-8 with LF line ends. It checks the
// characters itself, since the YAML parser would not name the line.
func (d *Document) readText(file io.Reader) (string, error) {
	limited := &io.LimitedReader{R: file, N: maxJobFileBytes + 1}
	data, err := io.ReadAll(asUTF8(limited))
	if limited.N == 0 {
		return "", d.errorAt(1, errors.New("the job file is over the limit of 16 MiB; move a long list of items to each_line"))
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", d.path, withoutPath(err))
	}
	// Files joined with cat have a byte-order mark where each began.
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	text = strings.ReplaceAll(text, "\n\ufeff", "\n")
	number := 0
	for line := range strings.Lines(text) {
		number++
		if err := checkText(line); err != nil {
			return "", d.errorAt(number, fmt.Errorf("the line %w; save the job file as UTF-8 text", err))
		}
		if strings.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) && r != '\t' && r != '\n' }) {
			return "", d.errorAt(number, errors.New(`the line holds a control character; remove it, or write it in double quotes as "\x1b"`))
		}
	}
	if json.Valid([]byte(text)) {
		text = jsonEscape.ReplaceAllStringFunc(text, yamlEscape)
	}
	return text, nil
}

// yamlEscape respells the escapes of JSON that the YAML parser lacks: \/ and surrogate pairs.
func yamlEscape(escape string) string {
	var character string
	if err := json.Unmarshal([]byte(`"`+escape+`"`), &character); err != nil {
		return escape
	}
	return strings.Trim(strconv.QuoteToASCII(character), `"`)
}

// syntaxError gives a parser's error the form "file:line: cause", with advice on the usual slips.
func (d *Document) syntaxError(text string, err error) error {
	m := yamlError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(m[1]) // The parser leaves out line 1.
	cause, advice := m[2], "check the indentation and the quotes from here on"
	anchor := unknownAnchor.FindStringSubmatch(cause)
	// The parser may notice a slip a line late, or name the line before it.
	lines := strings.SplitN(text, "\n", line+2)
	around := strings.Join(lines[min(max(line-2, 0), len(lines)):min(line+1, len(lines))], "\n")
	switch {
	case strings.Contains(around, "\u00a0"):
		advice = "replace the no-break space on this line or next to it with a plain one"
	case strings.Contains(around, "```"):
		advice = "remove the ``` of Markdown"
	case slashComment.MatchString(around):
		advice = "a comment starts with #, not //"
	case anchor != nil:
		before, _, _ := strings.Cut(text, "*"+anchor[1])
		line = strings.Count(before, "\n") + 1
		fallthrough
	case strings.Contains(cause, "alphabetic or numeric"):
		advice = "put quotes around a value that starts with * or &"
	case strings.Contains(cause, "mapping values"):
		advice = `check the indentation, and put quotes around a value that holds ": "`
	case strings.Contains(cause, "tab character"), strings.Contains(cause, "cannot start any token"):
		advice = "indent with spaces, not tabs, and put quotes around a value that starts with @, ` or %"
	}
	return d.errorAt(max(line, 1), fmt.Errorf("not valid YAML: %s; %s", cause, advice))
}

// checkExpansion walks a document with its aliases written out, so that what
// decodes it afterwards can follow them freely.
func (f folds) checkExpansion(n *yaml.Node, depth int, budget *int) error {
	const nodeBytes = 4
	size := len(n.Value) + nodeBytes
	if r, isPlaceholder := f[n.Value]; isPlaceholder {
		size = r.scalarBytes + r.entries*nodeBytes
	}
	if *budget -= size; *budget < 0 {
		return errors.New("YAML aliases expand the file past the limit of 64 MiB")
	}
	if depth > maxDepth {
		return fmt.Errorf("YAML aliases or nesting go past the limit of %d levels", maxDepth)
	}
	if n.Kind == yaml.AliasNode {
		return f.checkExpansion(n.Alias, depth+1, budget)
	}
	for _, child := range n.Content {
		if err := f.checkExpansion(child, depth+1, budget); err != nil {
			return err
		}
	}
	return nil
}

type position struct{ line, column int32 }

// bangs are the places where a text has "! ", in order. The parser drops one that
// starts a scalar without a trace, which would turn "! grep x" into its opposite.
type bangs []position

func findBangs(text string) bangs {
	found, at := make(bangs, 0, strings.Count(text, "! ")), position{1, 1}
	for i, r := range text {
		if strings.HasPrefix(text[i:], "! ") {
			found = append(found, at)
		}
		if at.column++; strings.ContainsRune(lineEnds, r) {
			at = position{at.line + 1, 1}
		}
	}
	return found
}

func (b bangs) startAt(n *yaml.Node) bool {
	_, found := slices.BinarySearchFunc(b, n, func(at position, n *yaml.Node) int {
		return cmp.Or(int(at.line)-n.Line, int(at.column)-n.Column)
	})
	return found
}
