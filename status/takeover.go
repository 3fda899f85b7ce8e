package status

// Takeover is what would follow if a held scheduler went on now.
type Takeover struct {
	// Held says why the scheduler is held.
	Held string `json:"held"`
	// Connected is true if another scheduler has the framework, and would be evicted. ConnectedURL is its dashboard.
	Connected    bool   `json:"connected"`
	ConnectedURL string `json:"connected_url,omitempty"`
	// Prunes is the folder or bucket from which all would be deleted that the state does not have, such as the newer outputs of its original.
	Prunes string `json:"prunes,omitempty"`
	// Unknown is why the master could not be asked. Then Jobs has only the tasks that would start.
	Unknown string `json:"unknown,omitempty"`
	// Jobs has those with tasks to kill first.
	Jobs []TakeoverJob `json:"jobs"`
	// Schedules names those that have missed a time, and would fire at once.
	Schedules []string `json:"schedules"`
}

// TakeoverJob counts the tasks of one job by what would become of them. A worker counts as a task.
type TakeoverJob struct {
	// ID is zero for a job that the state does not have. Its Name is then read from the ids of its tasks.
	ID   uint64 `json:"id"`
	Name string `json:"name"`
	// Kill run now, and the state does not have them or no longer wants them.
	Kill int `json:"kill"`
	// Adopt run now, as the state has it.
	Adopt int `json:"adopt"`
	// RunAgain were running when the state was saved, and their results are not in it.
	RunAgain int `json:"run_again"`
	// Start were waiting then. They may have run since.
	Start int `json:"start"`
}
