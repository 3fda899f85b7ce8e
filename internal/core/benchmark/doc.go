// Package benchmark measures the core alone: what an offer round costs, and how
// well it places tasks. It has only test files, which the command in bench/ runs.
package benchmark
