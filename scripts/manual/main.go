// Command manual writes the man pages and shell completions from the commands' own definitions.
package main

import (
	"bytes"
	"embed"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"hypkit/lib/cli"
	"hypkit/lib/cli/hypcentral"
	"hypkit/lib/cli/hypexport"
	"hypkit/lib/cli/hypimport"
	"hypkit/lib/cli/hypingest"
	"hypkit/lib/cli/hyppolicy"
	"hypkit/lib/cli/hypreplay"
	"hypkit/lib/cli/hypstatus"
)

var programs = []*cli.Command{
	hypcentral.Command(), hypexport.Command(), hypimport.Command(), hypingest.Command(),
	hyppolicy.Command(), hypreplay.Command(), hypstatus.Command(),
}

// outputs maps each template to its file under share/, where %s is the program.
var outputs = map[string]string{
	"man.tmpl":  "man/man1/%s.1",
	"bash.tmpl": "bash-completion/completions/%s",
	"zsh.tmpl":  "zsh/site-functions/_%s",
	"fish.tmpl": "fish/vendor_completions.d/%s.fish",
}

//go:embed *.tmpl
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"identifier": strings.NewReplacer("-", "_").Replace,
	"shQuote":    func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" },
	"fishQuote":  func(text string) string { return "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(text) + "'" },
	"upper":      strings.ToUpper,
	"sentence":   func(text string) string { return strings.ToUpper(text[:1]) + text[1:] + "." },
	"roff":       roff,
	"prose":      prose,
}).ParseFS(templateFiles, "*.tmpl"))

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: manual DIRECTORY")
	}
	if err := write(os.Args[1]); err != nil {
		log.Fatal("manual: ", err)
	}
}

func write(dir string) error {
	files, err := generate()
	if err != nil {
		return err
	}
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, text, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func generate() (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, root := range programs {
		for source, target := range outputs {
			var text bytes.Buffer
			if err := templates.ExecuteTemplate(&text, source, describe([]*cli.Command{root})); err != nil {
				return nil, err
			}
			files[fmt.Sprintf(target, root.Name)] = text.Bytes()
		}
	}
	return files, nil
}
