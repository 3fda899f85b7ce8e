package job

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Constraint limits the agents that a job's tasks run on.
type Constraint struct {
	// Field is "hostname" or the name of an agent attribute.
	Field    string
	Operator Operator
	// Values has one entry, several for In, and none for Unique.
	Values []string
}

// Operator is the test that a Constraint makes.
type Operator string

// The operators, as a job file spells them.
const (
	Equal    Operator = "=="
	NotEqual Operator = "!="
	In       Operator = "in"
	// Matches takes a regular expression that must match the whole value.
	Matches Operator = "=~"
	// Unique allows one running task of the job per value of the field.
	Unique Operator = "unique"
)

const (
	fieldPattern    = `[A-Za-z0-9_./-]+`
	constraintForms = `write one such as "rack == a", "rack != a", "rack in [a, b]", "hostname =~ gpu-.*" or "unique hostname"`
)

var (
	fieldSyntax  = regexp.MustCompile(`^` + fieldPattern + `$`)
	testSyntax   = regexp.MustCompile(`^(` + fieldPattern + `)(\s*(?:==|!=|=~)|\s+(?i:in)\b)\s*(.+)$`)
	uniqueSyntax = regexp.MustCompile(`^(?i:unique)\s+(` + fieldPattern + `)$`)
	// Quotes have no escapes but doubling, so a regular expression keeps its backslashes.
	quotedSyntax = regexp.MustCompile(`^(?:"(?:[^"]|"")*"|'(?:[^']|'')*')`)
	bareSyntax   = regexp.MustCompile(`^[^\s,"'=\[\]()][^\s,"'\[\]()]*`)
)

// ParseConstraint reads a constraint such as "rack == a", "rack in [a, b]",
// "hostname =~ gpu-.*" or "unique hostname". A value may be quoted.
func ParseConstraint(text string) (Constraint, error) {
	c, err := splitConstraint(strings.TrimSpace(text))
	if err == nil {
		err = c.validate()
	}
	if err != nil {
		return Constraint{}, fmt.Errorf("constraint %s: %w", quote(text), err)
	}
	c.applyDefaults()
	return c, nil
}

func (c *Constraint) applyDefaults() {
	if strings.EqualFold(c.Field, "hostname") {
		c.Field = "hostname"
	}
	c.Values = nilIfEmpty(c.Values)
}

func splitConstraint(text string) (Constraint, error) {
	if m := uniqueSyntax.FindStringSubmatch(text); m != nil {
		return Constraint{Field: m[1], Operator: Unique}, nil
	}
	m := testSyntax.FindStringSubmatch(text)
	if m == nil {
		return Constraint{}, errors.New(constraintForms)
	}
	c := Constraint{Field: m[1], Operator: Operator(strings.ToLower(strings.TrimSpace(m[2])))}
	rest := m[3]
	if c.Operator == Matches && !strings.ContainsAny(rest[:1], `"'`) {
		c.Values = []string{rest}
		return c, nil
	}
	if ends := rest[:1] + rest[len(rest)-1:]; c.Operator == In && (ends == "[]" || ends == "()") {
		rest = rest[1 : len(rest)-1]
	}
	var err error
	c.Values, err = splitValues(rest)
	return c, err
}

func splitValues(text string) (values []string, err error) {
	for more := true; more; {
		text = strings.TrimSpace(text)
		token := bareSyntax.FindString(text)
		value := token
		if token == "" {
			if token = quotedSyntax.FindString(text); token == "" {
				return nil, errors.New("a value is missing or badly quoted; " + constraintForms)
			}
			mark := token[:1]
			value = strings.ReplaceAll(token[1:len(token)-1], mark+mark, mark)
		}
		if values = append(values, value); len(values) > maxListEntries {
			return values, nil // enough for validate to refuse them
		}
		text, more = strings.CutPrefix(strings.TrimSpace(text[len(token):]), ",")
	}
	if text != "" {
		return nil, fmt.Errorf("unexpected %s; a constraint makes one test, and a value with spaces or brackets needs quotes", quote(text))
	}
	return values, nil
}

func (c Constraint) validate() error {
	if !fieldSyntax.MatchString(c.Field) || len(c.Field) > maxLabelBytes {
		return fmt.Errorf("%s is neither hostname nor the name of an attribute", quote(c.Field))
	}
	switch c.Operator {
	case Unique:
		if len(c.Values) != 0 {
			return errors.New("unique takes no value")
		}
	case Equal, NotEqual, Matches:
		if len(c.Values) != 1 {
			return fmt.Errorf("%s takes one value; for several, use in", c.Operator)
		}
	case In:
		if len(c.Values) == 0 || len(c.Values) > maxListEntries {
			return fmt.Errorf("in takes 1 to %d values", maxListEntries)
		}
	default:
		return fmt.Errorf("unknown operator %s; %s", quote(string(c.Operator)), constraintForms)
	}
	for _, value := range c.Values {
		if err := checkLine(value, maxPathBytes); err != nil {
			return fmt.Errorf("a value %w", err)
		}
	}
	if c.Operator == Matches {
		// An open \Q compiles alone, but swallows the anchors that matching adds.
		for _, pattern := range []string{c.Values[0], `^(?:` + c.Values[0] + `)$`} {
			if _, err := regexp.Compile(pattern); err != nil {
				return err
			}
		}
	}
	return nil
}

// String returns the constraint as ParseConstraint reads it.
func (c Constraint) String() string {
	if c.Operator == Unique {
		return "unique " + c.Field
	}
	values := slices.Clone(c.Values)
	for i, value := range values {
		trimmed := strings.TrimSpace(value) == value
		bare := bareSyntax.FindString(value) == value || c.Operator == Matches && !strings.ContainsAny(value, `"'`)
		if !trimmed || !bare {
			values[i] = `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
		}
	}
	list := strings.Join(values, ", ")
	if c.Operator == In {
		list = "[" + list + "]"
	}
	return c.Field + " " + string(c.Operator) + " " + list
}

// MarshalText returns the text of String.
func (c Constraint) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText reads text as ParseConstraint does.
func (c *Constraint) UnmarshalText(text []byte) (err error) {
	*c, err = ParseConstraint(string(text))
	return err
}
