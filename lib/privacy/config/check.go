// Package config reads a config layer: the org's document, or the owner's hypaware-config.json.
package config

import (
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/redact"
)

// Check returns the reason for which a machine would refuse the document, or nil.
func Check(document []byte) error {
	parsed, err := enrol.NewOrgConfig("", document)
	if err != nil {
		return err
	}
	_, err = redact.New(parsed.Layer.Redaction.CustomPatterns)
	return err
}
