package main

import (
	"os"
	"path/filepath"
	"regexp"
)

// wantsTypeScript reads the nearest Pulumi.yaml, as a current host is told its runtime options.
func wantsTypeScript() bool {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if project, err := os.ReadFile(filepath.Join(dir, "Pulumi.yaml")); err == nil {
			return !regexp.MustCompile(`(?m)^\s*"?typescript"?: *false`).Match(project)
		}
	}
	return true
}
