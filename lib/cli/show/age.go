package show

import (
	"flag"
	"time"

	"hypkit/lib/format/timetext"
)

// AgeFlag defines a flag that takes an age, such as 90m or 2d.
func AgeFlag(flags *flag.FlagSet, age *time.Duration, name, usage string) {
	flags.Func(name, usage, func(text string) (err error) {
		*age, err = timetext.ParseWait(text)
		return err
	})
}

// MinAge says how long the scheduled job leaves a row on the machine. age is "" for a job with no --min-age.
func MinAge(age string) string {
	switch age {
	case "":
		return "It has no minimum age, so rows leave before you can mark them. `hyp-policy schedule on` gives it one."
	case "0s":
		return "It sends rows at once."
	}
	return "It sends a row once that is " + age + " old, so you have that long to mark its session."
}

// Recall says whether the org lets a machine have a session deleted.
func Recall(isAllowed bool) string {
	if isAllowed {
		return "The org's config allows `hyp-policy recall`, which has its server delete a session."
	}
	return "The org doesn't allow recall, so only its admin can delete what has been sent."
}
