package jobfile

import _ "embed" // for the schema

// Schema describes one document of a job file to editors. It has the keys and their
// types, in their usual spelling, and leaves the rules between them to the loader.
//
//go:embed schema.json
var Schema string
