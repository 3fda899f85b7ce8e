// Package servicetest holds end-to-end tests of services: a scheduler with its
// gateway and discovery, real processes as instances, and real clients of both.
//
// They run on a local cluster, or on the master that SCHEDULER_TEST_MASTER
// names. Its agents must then be able to run this machine's binaries, and have etcd.
package servicetest
