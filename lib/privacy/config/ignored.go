package config

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
	"hypkit/lib/base/sorted"
	"hypkit/lib/base/statefile"
)

// Ignored names the keys and plugins of a document that passes Check and on which hypkit doesn't act. They
// may be meant for HypAware. It fails on one that is nearly something which hypkit would act on. This is for
// whoever writes the document: a machine that stopped at such a slip would protect nothing by it.
func Ignored(document []byte) ([]string, error) {
	parsed := gjson.ParseBytes(document)
	ignored := ignoredKeys(parsed, new(Layer).ObeyedKeys(), "")
	for key := range parsed.ForEach {
		if catalog.IsNearMiss(key.Str, "custom_patterns") {
			return nil, fmt.Errorf(`the key %q would have no effect; "custom_patterns" goes inside "redaction"`, key.Str)
		}
	}
	for _, name := range parsed.Get("plugins.#.name").Array() {
		meant := pluginMeant(catalog.ClientID(name.Str))
		switch meant {
		case "":
			ignored = append(ignored, "the plugin "+name.Str)
		case catalog.ClientID(name.Str):
		default:
			return nil, fmt.Errorf("the plugin %q would have no effect; did you mean %q?", name.Str, meant)
		}
	}
	return append([]string{}, sorted.Union(ignored)...), nil
}

func ignoredKeys(value gjson.Result, obeyed statefile.Keys, path string) (ignored []string) {
	if obeyed == nil || !value.IsObject() && !value.IsArray() {
		return nil
	}
	for key, member := range value.ForEach {
		below, isObeyed := obeyed[key.Str]
		switch {
		case value.IsArray():
			ignored = append(ignored, ignoredKeys(member, obeyed, path)...)
		case isObeyed:
			ignored = append(ignored, ignoredKeys(member, below, path+key.Str+".")...)
		case obeyed[statefile.AnyKey] == nil:
			ignored = append(ignored, "the key "+path+key.Str)
		}
	}
	return ignored
}

// pluginMeant returns the plugin that hypkit knows and that the name is, or is nearly, or "".
func pluginMeant(name string) string {
	const scope = "@hypaware/"
	words := append([]string{"central", "ai-gateway"}, catalog.Sources...)
	if slices.ContainsFunc(words, func(word string) bool { return name == catalog.Plugin(word) }) {
		return name
	}
	for _, word := range words {
		if catalog.IsNearMiss(name, word) || catalog.IsNearMiss(name, scope+word) {
			return catalog.Plugin(word)
		}
	}
	return ""
}
