// Package benchmark tries the core alone, at scale: how it paces launches, what
// an offer round costs, and how well it places tasks. It has only test files.
package benchmark
