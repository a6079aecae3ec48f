// The module's sources go here.
