package core

import (
	"cmp"
	"fmt"
)

// adoptDiscoveryURL fills in what format 1 did not store of an instance that runs.
func (t *task) adoptDiscoveryURL() {
	if earlier := t.job.core.config.EarlierDiscoveryURL; t.instance.discoveryURL == "" && earlier != "" {
		t.instance.discoveryURL = earlier
		t.save()
	}
}

// discoveryWarning tells of instances whose SCHEDULER_DISCOVERY_URL is no longer ours, or returns "".
func (s *service) discoveryWarning(instances []*task) string {
	count, given, now := 0, "", s.core.config.DiscoveryURL
	for _, t := range instances {
		if t.onCluster() && !t.instance.retiring() && t.instance.discoveryURL != "" && t.instance.discoveryURL != now {
			count, given = count+1, cmp.Or(given, t.instance.discoveryURL)
		}
	}
	if count == 0 || s.halted != "" {
		return ""
	}
	who := fmt.Sprintf("%d instances have", count)
	if count == 1 {
		who = "1 instance has"
	}
	return fmt.Sprintf("the address for discovery is now %s, but %s %s in SCHEDULER_DISCOVERY_URL; if that is used, run: scheduler restart %s", now, who, given, s.name)
}
