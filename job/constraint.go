package job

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
