// Package peertest tests groups of peers as real processes, which it kills, freezes and cuts off.
package peertest
