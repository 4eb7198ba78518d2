package sensitive

import (
	"os"
	"slices"
	"strings"
	"sync"

	"hypkit/lib/privacy/touch"
	"hypkit/lib/redact"
)

// printers are the commands that print a stored secret. A command is one if it has these words in this order, perhaps
// with others between. A | parts alternatives, and after the first word a * stands for any ending.
var printers = []string{
	"secret|secrets get|read|show|view|reveal|access|download", // gcloud, az, doppler, infisical and their like
	"auth token|print-*", "auth:token|config:get|env:get|credentials:show",
	"kubectl|oc get secret|secrets|secret/*|secrets/* -o*|--output*|--template*",
	"kubectl|oc get -o*|--output* secret|secrets|secret/*|secrets/*",
	"kubectl|oc config view --raw", "kubectl|oc create token",
	"aws get-secret-value|batch-get-secret-value|get-login-password|export-credentials|--with-decryption",
	"aws configure get aws_secret*|aws_session*", "aws sts get-session-token|assume-role",
	"az get-access-token", "az keys list",
	"vault|bao read|get|unwrap", "op read|inject|get", "bw|rbw|keyring get", "pass|gopass|lpass show",
	"security find-generic-password|find-internet-password", "secret-tool lookup", "git credential fill",
	"sops|gpg|age -d|--decrypt|decrypt", "ansible-vault view", "chamber read|export",
	"terraform|tofu output -raw|-json", "pulumi --show-secrets",
}

// consumers take a secret from a pipe, and don't print it.
var consumers = setOf("login --password-stdin --with-token -S wc sha256sum shasum md5sum pbcopy xclip")

// printsSecret reports whether a stored secret may reach the output of some commands.
func printsSecret(commands []touch.Command) bool {
	echoesAny := slices.ContainsFunc(commands, echoesVariable)
	for i, c := range commands {
		isKept := c.IsSubstituted && !echoesAny
		if isKept || !isPrinter(c) {
			continue
		}
		if !c.IsPiped || i+1 == len(commands) || !isConsumer(commands[i+1]) {
			return true
		}
	}
	return false
}

func isEcho(c touch.Command) bool {
	return c.Program == "echo" || c.Program == "printf" || c.Program == "write-output" || c.Program == "write-host"
}

func echoesVariable(c touch.Command) bool {
	return isEcho(c) && slices.ContainsFunc(c.Operands, func(word string) bool { return strings.Contains(word, "$") })
}

func isConsumer(c touch.Command) bool {
	return consumers[c.Program] || slices.ContainsFunc(c.Operands, func(word string) bool { return consumers[word] })
}

// isPrinter also finds the program after one that runs it elsewhere, as in docker exec api printenv TOKEN.
func isPrinter(c touch.Command) bool {
	if isEcho(c) {
		return slices.ContainsFunc(c.Operands, expandsCredential)
	}
	isEntryOfPass := c.Program == "pass" && len(c.Operands) == 1 && c.Operands[0] != "ls" // show is its default
	if isEntryOfPass || startsPrinter(c.Program, c.Operands) {
		return true
	}
	for i, word := range c.Operands {
		if startsPrinter(word, c.Operands[i+1:min(len(c.Operands), i+1+longestPrinter)]) {
			return true
		}
	}
	return false
}

// longestPrinter bounds the words that are read after one that may start such a command, which keeps time linear.
const longestPrinter = 64

func startsPrinter(first string, rest []string) bool {
	if first == "printenv" {
		return slices.ContainsFunc(rest, redact.CredentialVariable)
	}
	return slices.ContainsFunc(printersByFirstWord()[first], func(wanted []alternatives) bool {
		return hasInOrder(rest, wanted)
	})
}

// expandsCredential reports whether a word has the value of a credential's variable in it. ${#NAME} and ${NAME:+set}
// don't.
func expandsCredential(word string) (found bool) {
	os.Expand(strings.ReplaceAll(word, "$env:", "$"), func(expression string) string {
		name, rest, _ := strings.Cut(expression, ":")
		hidesValue := strings.HasPrefix(name, "#") || strings.HasPrefix(rest, "+")
		found = found || !hidesValue && redact.CredentialVariable(name)
		return ""
	})
	return found
}

// alternatives are the words of which a command must have one.
type alternatives []string

var printersByFirstWord = sync.OnceValue(func() map[string][][]alternatives {
	filed := map[string][][]alternatives{}
	for _, printer := range printers {
		var wanted []alternatives
		for word := range strings.FieldsSeq(printer) {
			wanted = append(wanted, strings.Split(word, "|"))
		}
		for _, first := range wanted[0] {
			filed[first] = append(filed[first], wanted[1:])
		}
	}
	return filed
})

func hasInOrder(all []string, wanted []alternatives) bool {
	for _, word := range all {
		if len(wanted) > 0 && wanted[0].match(word) {
			wanted = wanted[1:]
		}
	}
	return len(wanted) == 0
}

func (a alternatives) match(word string) bool {
	return slices.ContainsFunc(a, func(alternative string) bool {
		start, isOpen := strings.CutSuffix(alternative, "*")
		return word == start || isOpen && strings.HasPrefix(word, start)
	})
}
