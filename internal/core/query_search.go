package core

import "strings"

// matchesSearch does what [status.JobFilter] says of its Search, which must be in lower case here.
func matchesSearch(search, name string, labels map[string]string) bool {
	if strings.Contains(strings.ToLower(name), search) {
		return true
	}
	wantedName, wantedValue, exact := strings.Cut(search, "=")
	for label, value := range labels {
		if exact && strings.EqualFold(label, strings.TrimSpace(wantedName)) && strings.EqualFold(value, strings.TrimSpace(wantedValue)) ||
			!exact && strings.Contains(strings.ToLower(label+"="+value), search) {
			return true
		}
	}
	return false
}
