package main

// serverCommands are serve, and the commands that talk to it.
type serverCommands struct{}
