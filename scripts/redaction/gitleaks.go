package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// runGitleaks scans the texts with gitleaks' default rules, and returns the file of each finding. Each text gets a file
// with a neutral name, since gitleaks skips some paths.
func runGitleaks(program string, texts [][]byte) (files []string, err error) {
	dir, err := os.MkdirTemp("", "redaction")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	for i, text := range texts {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("%d.txt", i)), text, 0o600); err != nil {
			return nil, err
		}
	}
	command := exec.Command(program, "dir", dir, "--no-banner", "--log-level=error", "--exit-code=0",
		"--report-format=json", "--report-path=-")
	command.Stderr = os.Stderr
	report, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("running gitleaks: %w", err)
	}
	var findings []struct{ File string }
	if err := json.Unmarshal(report, &findings); err != nil {
		return nil, fmt.Errorf("reading gitleaks' report: %w", err)
	}
	for _, finding := range findings {
		files = append(files, finding.File)
	}
	return files, nil
}
