package policy

// Notice is something that the owner should be told about a change of policy.
type Notice struct {
	Text string
	// Urgent is set for a loosening that the owner didn't make with hyp-policy. It is printed even under --quiet.
	Urgent bool
}
