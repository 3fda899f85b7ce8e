package record

import (
	"cmp"
	"strings"
)

// FullName tells apart what several users call by one name. It is OWNER/NAME,
// except for the first admin, whose names are stored as they were before there were users.
func FullName(owner, name string) string {
	if cmp.Or(owner, FirstAdmin) == FirstAdmin {
		return name
	}
	return owner + "/" + name
}

// SplitName undoes FullName.
func SplitName(full string) (owner, name string) {
	if owner, name, found := strings.Cut(full, "/"); found {
		return owner, name
	}
	return FirstAdmin, full
}

// NameFor returns a full name as a user would write it.
func NameFor(reader, full string) string {
	owner, name := SplitName(full)
	if owner == reader {
		return name
	}
	return owner + "/" + name
}
