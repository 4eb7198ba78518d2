package store

import (
	"cmp"
	"database/sql"
	"time"
)

// Time is an instant as the wire spells it, or empty for none. SQLite keeps that text, which
// sorts by time, and PostgreSQL reads it as a timestamptz.
type Time string

// TimeOf returns t to the millisecond, or none if its year is not one that both databases take.
func TimeOf(t time.Time) Time {
	t = t.UTC()
	if t.Year() < 1 || t.Year() > 9999 {
		return ""
	}
	return Time(t.Format("2006-01-02T15:04:05.000Z"))
}

func now() Time { return TimeOf(time.Now()) }

// Instant returns the zero time for none.
func (t Time) Instant() time.Time {
	instant, _ := time.Parse(time.RFC3339, string(t))
	return instant
}

func (t Time) or(other Time) Time { return cmp.Or(t, other) }

// orNull is for a column in which NULL stands for none.
func (t Time) orNull() sql.NullString { return sql.NullString{String: string(t), Valid: t != ""} }

// Day returns the UTC date of a time that is not empty.
func (t Time) Day() string { return string(t[:len(time.DateOnly)]) }

// Scan implements sql.Scanner.
func (t *Time) Scan(value any) error {
	if instant, ok := value.(time.Time); ok {
		*t = TimeOf(instant)
		return nil
	}
	var text sql.NullString
	err := text.Scan(value)
	*t = Time(text.String)
	return err
}
