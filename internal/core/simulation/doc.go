// Package simulation runs the real core against a model of Mesos and of the
// disk, in virtual time, with faults drawn from a seed. It has only tests.
//
//	go test ./internal/core/simulation                  # 2,000 seeds
//	go test ./internal/core/simulation -seeds 200000    # more
//	go test ./internal/core/simulation -seed 17 -v      # one, with its history
//
// The model (master_test.go, allocator_test.go, agent_test.go) shares no logic
// with the core or the local cluster. The process (process_test.go) drives the
// core as the event loop does. The referee (referee_test.go, ending_test.go)
// sees both what is true and what the core was told, and holds it to its promise.
package simulation
