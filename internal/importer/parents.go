package importer

import (
	"slices"
	"strings"
)

// linkParents turns dependencies into `after`, once all the jobs' names are known.
func (c *conversion) linkParents() {
	for _, d := range c.drafts {
		var linked []*draft
		for _, id := range d.parents {
			parents := c.find(id, d)
			if len(parents) == 0 {
				d.addOutsideParent(id)
			}
			for _, parent := range parents {
				if parent == d || slices.Contains(linked, parent) {
					continue
				}
				if linked = append(linked, parent); parent.mayFail {
					d.add("after", mapping(entry{"job", text(parent.name)}, entry{"when", text("ended")}))
				} else {
					d.add("after", text(parent.name))
				}
			}
		}
	}
}

// find returns the jobs that an id means for a child: one, or all the apps of a group.
func (c *conversion) find(id string, child *draft) (found []*draft) {
	for _, d := range c.drafts {
		if d.isJob() && d.system == child.system && (d.origin == id || (d.system == marathonApp && strings.HasPrefix(d.origin, id+"/"))) {
			found = append(found, d)
		}
	}
	return found
}

func (d *draft) addOutsideParent(id string) {
	d.add("after", text(jobName(id)))
	if d.system == marathonApp {
		d.note("it runs after %s, which is not in this file; submit that first", jobName(id))
	} else {
		d.differs("its parent %s is not in this file, and a job fires only with a schedule of its own file; import them together", id)
	}
}
