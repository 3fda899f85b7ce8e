package resource

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"example.com/mesos-scheduler/internal/localcluster/wire"
)

// Parse reads the syntax of a Mesos agent's --resources, such as
// "cpus:2;mem(batch):512;ports:[31000-31009]". Items of zero are kept, since
// they tell an agent to have none of a resource.
func Parse(text string) ([]Item, error) {
	fields, err := parseFields(text)
	if err != nil {
		return nil, err
	}
	var items []Item
	for _, f := range fields {
		r := mesos.Resource{Name: f.Name, Type: &f.Type, Scalar: f.Scalar, Ranges: f.Ranges, Set: f.Set}
		if name, rest, reserved := strings.Cut(f.Name, "("); reserved {
			role, closed := strings.CutSuffix(rest, ")")
			if !closed || ValidateRole(role) != nil {
				return nil, fmt.Errorf("%q: write a reservation as name(role)", f.Name)
			}
			r.Name, r.Role = strings.TrimSpace(name), &role
		}
		if f.Type == mesos.TEXT {
			return nil, fmt.Errorf("%s: %q is not a number, [ranges] or a {set}", f.Name, f.Text.Value)
		}
		it, err := itemOf(&r)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Name, err)
		}
		if it.Name == "gpus" && it.Milli%1000 != 0 {
			return nil, errors.New("gpus must be a whole number")
		}
		items = append(items, it)
	}
	return items, nil
}

// ParseAttributes reads the syntax of a Mesos agent's --attributes, such as "rack:a;level:2".
func ParseAttributes(text string) ([]mesos.Attribute, error) {
	fields, err := parseFields(text)
	for _, f := range fields {
		if f.Type == mesos.SET {
			return nil, fmt.Errorf("%s: an attribute cannot be a set", f.Name)
		}
	}
	return fields, err
}

func parseFields(text string) (fields []mesos.Attribute, err error) {
	for part := range strings.SplitSeq(text, ";") {
		if strings.TrimSpace(part) == "" {
			continue
		}
		name, value, _ := strings.Cut(part, ":")
		f := mesos.Attribute{Name: strings.TrimSpace(name)}
		if value = strings.TrimSpace(value); f.Name == "" || value == "" {
			return nil, fmt.Errorf("%q: write name:value, with a semicolon between two", part)
		}
		number, notNumber := strconv.ParseFloat(value, 64)
		switch {
		case value[0] == '[':
			f.Type = mesos.RANGES
			if f.Ranges, err = parseRanges(value); err != nil {
				return nil, fmt.Errorf("%s: %w", f.Name, err)
			}
		case value[0] == '{' && strings.HasSuffix(value, "}"):
			f.Type, f.Set = mesos.SET, &mesos.Value_Set{Item: members(value)}
		case notNumber == nil && !math.IsNaN(number) && !math.IsInf(number, 0):
			f.Type, f.Scalar = mesos.SCALAR, &mesos.Value_Scalar{Value: number}
		default:
			f.Type, f.Text = mesos.TEXT, &mesos.Value_Text{Value: value}
		}
		fields = append(fields, f)
	}
	return fields, nil
}

func members(bracketed string) []string {
	inner := strings.ReplaceAll(bracketed[1:len(bracketed)-1], " ", "")
	return strings.FieldsFunc(inner, func(r rune) bool { return r == ',' })
}

func parseRanges(value string) (*mesos.Value_Ranges, error) {
	malformed := fmt.Errorf("%q: write ranges as [1-4,7-7]", value)
	if !strings.HasSuffix(value, "]") {
		return nil, malformed
	}
	ranges := new(mesos.Value_Ranges)
	for _, span := range members(value) {
		first, last, _ := strings.Cut(span, "-")
		begin, badBegin := strconv.ParseUint(first, 10, 64)
		end, badEnd := strconv.ParseUint(last, 10, 64)
		if badBegin != nil || badEnd != nil || begin > end {
			return nil, malformed
		}
		ranges.Range = append(ranges.Range, mesos.Value_Range{Begin: begin, End: end})
	}
	return ranges, nil
}

// ValidateRole applies Mesos's rules for the name of a role.
func ValidateRole(role string) error {
	if role == "*" {
		return nil
	}
	for part := range strings.SplitSeq(role, "/") {
		switch {
		case part == "":
			return wire.Refusef("Role '%s' cannot be empty or have an empty component", role)
		case part == "." || part == ".." || part == "*":
			return wire.Refusef("Role '%s' cannot include '%s' as a component", role, part)
		case part[0] == '-':
			return wire.Refusef("Role component '%s' is invalid because it starts with a dash", part)
		case strings.ContainsAny(part, "\t\n\v\f\r \x7f"):
			return wire.Refusef("Role component '%s' is invalid because it contains backspace or whitespace", part)
		}
	}
	return nil
}
