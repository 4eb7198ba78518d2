package redact_test

import (
	"fmt"

	"hypkit/lib/redact"
)

func Example() {
	redactor, _ := redact.New(nil)
	out, hits, _ := redactor.Masker(redact.Key{}).Text([]byte("mysql -pHunter2 shop; export API_KEY=abc123"))
	fmt.Printf("%s\n", out)
	fmt.Printf("%v\n%v\n", hits[0], hits[1])
	// Output:
	// mysql -p[REDACTED] shop; export API_KEY=[REDACTED]
	// command_password
	// credential_assignment
}
