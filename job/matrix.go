package job

import (
	"slices"
	"strings"
)

// A matrix has a row for every combination of its axes' values. The last axis changes fastest.
type matrix []axis

type axis struct {
	name, variable string
	values         []string
}

func matrixTable(v value) (*Table, error) {
	var axes matrix
	rows := 1
	err := v.pairs(func(name string, entry value) error {
		values, err := listOf(verbatim)(entry)
		variable := itemVariable(name)
		twin := slices.IndexFunc(axes, func(a axis) bool { return a.variable == variable })
		switch rows *= len(values); {
		case err != nil:
			return err
		case variable == "":
			return entry.errorf("the key %s needs an ASCII letter or digit, to name its variable", quote(name))
		case twin >= 0:
			return entry.errorf("the keys %s and %s would both set %s; rename one", quote(axes[twin].name), quote(name), variable)
		case len(values) == 0:
			return entry.errorf("%s has no values, so there is no combination; give it some, as in [1, 2]", entry.name)
		case rows > maxTasks:
			return entry.errorf("matrix is over the limit of 10 million combinations")
		case len(axes) == maxListEntries:
			return entry.errorf("matrix is over the limit of %d keys", maxListEntries)
		}
		axes = append(axes, axis{name, variable, values})
		return nil
	})
	if err == nil && axes == nil {
		err = v.errorf("matrix needs at least one key, as in {seed: [1, 2]}")
	}
	return &Table{local: axes}, err
}

func (matrix) key() string { return "matrix" }

func (m matrix) each(_ *Table, visit func(Row) error) error {
	rows := 1
	for _, a := range m {
		rows *= len(a.values)
	}
	parts := make([]string, len(m))
	for index := range rows {
		env := make(map[string]string, len(m))
		for i, a := range slices.Backward(m) {
			value := a.values[index%len(a.values)]
			index /= len(a.values)
			env[a.variable], parts[i] = value, a.name+"="+value
		}
		if err := visit(Row{Item: strings.Join(parts, " "), Env: env}); err != nil {
			return err
		}
	}
	return nil
}
