package jsonscan

// NewDeep is New for a document that may nest to another depth than the usual.
func NewDeep(document []byte, depth int) *Scanner {
	return &Scanner{data: document, depth: maxDepth - depth}
}
