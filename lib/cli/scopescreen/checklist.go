package scopescreen

import (
	"maps"
	"slices"

	"github.com/charlievieth/strcase"

	"hypkit/lib/job/review"
)

// checklist is what the screen and the numbered prompt share: the choices, and which items are in view.
type checklist struct {
	scope   *review.Scope
	choices review.Choices
	outcome *review.Outcome // the latest, which may be of earlier choices
	isOpen  map[*review.Item]bool

	query  string
	inText map[*review.Session]bool // the sessions whose text has the query; nil until that is searched
}

func newChecklist(scope *review.Scope) *checklist {
	return &checklist{scope: scope, choices: review.Choices{}, outcome: scope.Saved, isOpen: map[*review.Item]bool{}}
}

// isCounted reports whether the outcome is that of the present choices.
func (c *checklist) isCounted() bool { return maps.Equal(c.choices, c.outcome.Choices) }

func (c *checklist) toggle(item *review.Item) bool { return c.scope.Toggle(c.choices, item, c.outcome) }

// status answers a change to an item's own checkbox at once, though the rest waits for the count.
func (c *checklist) status(item *review.Item) review.Status {
	status := c.outcome.Status(item)
	keep, isChanged := c.choices[item.Subject]
	_, wasChanged := c.outcome.Choices[item.Subject]
	switch {
	case isChanged == wasChanged:
	case !isChanged:
		status = c.scope.Saved.Status(item)
	case keep:
		status.Box = review.Unchecked
	default:
		status.Box = review.Checked
	}
	return status
}

// search closes the projects, so that each shows only the sessions that fit until it is opened again.
func (c *checklist) search(query string) {
	if query != "" {
		clear(c.isOpen)
	}
	c.query = query
	c.inText = nil
}

// visible returns the items in view. A search shows the projects that fit, and then each session that
// does, under its project.
func (c *checklist) visible() (items []*review.Item) {
	for _, client := range c.scope.Clients {
		if c.fits(client) {
			items = append(items, client)
		}
	}
	var others []*review.Item
	for _, project := range c.scope.Projects {
		var sessions []*review.Item
		if c.isOpen[project] {
			sessions = project.Children
		} else if c.query != "" {
			sessions = c.sessionsThatFit(project)
		}
		if c.fits(project) {
			items = append(append(items, project), sessions...)
		} else if len(sessions) > 0 {
			others = append(append(others, project), sessions...)
		}
	}
	return append(items, others...)
}

func (c *checklist) sessionsThatFit(project *review.Item) []*review.Item {
	return slices.DeleteFunc(slices.Clone(project.Children), func(session *review.Item) bool { return !c.fits(session) })
}

func (c *checklist) fits(item *review.Item) bool {
	switch {
	case c.query == "":
		return true
	case item.Kind == review.OfSession:
		return c.inText[item.Session] || strcase.Contains(item.Session.Title, c.query) || strcase.HasPrefix(item.ID, c.query)
	}
	return strcase.Contains(item.ID, c.query) || strcase.Contains(nameOf(item), c.query)
}
