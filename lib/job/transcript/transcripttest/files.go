package transcripttest

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"
)

// File is a transcript that is appended to.
type File struct {
	Name   string // under the home
	Data   []byte
	Parent *File // if it is a fork, which is made from all that its parent wrote

	written int
}

// Files is a Growing history of transcripts, which are also replaced, moved and compressed.
type Files struct {
	Machine *Machine
	Files   []*File
	// Moved, if set, returns another name that the client may give a file.
	Moved      func(name string) string
	Compresses bool
}

// Change is part of Growing.
func (f *Files) Change(t *rapid.T) {
	file := rapid.SampledFrom(f.Files).Draw(t, "file")
	switch change := rapid.IntRange(0, 7).Draw(t, "change"); {
	case change == 0 && f.Moved != nil:
		f.move(file, f.Moved(file.Name))
	case change == 1:
		f.replace(file, file.Name)
	case change == 2 && f.Compresses:
		f.replace(file, strings.TrimSuffix(file.Name, ".zst")+".zst")
	default:
		for _, file := range f.Files {
			share := rapid.IntRange(0, 3).Draw(t, "share")
			f.growTo(file, min(file.written+share*(len(file.Data)/17+1), len(file.Data)))
		}
	}
}

// Finish is part of Growing.
func (f *Files) Finish() {
	for _, file := range f.Files {
		if file.written < len(file.Data) {
			f.growTo(file, len(file.Data))
		}
	}
	for _, file := range f.Files {
		f.Machine.WriteIdle(file.Name)
	}
}

func (f *Files) growTo(file *File, size int) {
	if file.Parent != nil {
		f.growTo(file.Parent, len(file.Parent.Data))
	}
	if strings.HasSuffix(file.Name, ".zst") { // resuming unpacks it
		f.replace(file, strings.TrimSuffix(file.Name, ".zst"))
	}
	f.Machine.Write(file.Name, string(file.Data[file.written:size]))
	file.written = size
}

// replace puts a new file with the same text in the old one's place, or under another name.
func (f *Files) replace(file *File, name string) {
	data := file.Data[:file.written]
	if strings.HasSuffix(name, ".zst") {
		data = zstd.EncodeTo(nil, data)
	}
	f.Machine.Write("new", string(data))
	_ = os.Remove(filepath.Join(f.Machine.Home, file.Name)) // it may have no bytes yet
	file.Name = "new"
	f.move(file, name)
}

func (f *Files) move(file *File, name string) {
	m := f.Machine
	m.Write(file.Name, "")
	m.Must(os.MkdirAll(filepath.Dir(filepath.Join(m.Home, name)), 0o700))
	m.Must(os.Rename(filepath.Join(m.Home, file.Name), filepath.Join(m.Home, name)))
	file.Name = name
}
