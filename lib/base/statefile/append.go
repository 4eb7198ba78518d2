package statefile

import (
	"errors"
	"os"
)

// AppendLines durably adds whole lines to a log. If a full disk or a crash cut its last line short, that
// line alone is lost.
func AppendLines(path string, lines []byte) error {
	if !Exists(path) {
		return Write(path, lines)
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	if endsMidLine(file) {
		lines = append([]byte("\n"), lines...)
	}
	_, err = file.Write(lines)
	return errors.Join(err, file.Sync(), file.Close())
}

func endsMidLine(file *os.File) bool {
	last := []byte{'\n'}
	if info, err := file.Stat(); err == nil {
		_, _ = file.ReadAt(last, info.Size()-1)
	}
	return last[0] != '\n'
}
