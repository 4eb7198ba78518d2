package main

import (
	"slices"
	"strconv"
	"strings"

	"hypkit/lib/base/catalog"
	"hypkit/lib/cli"
	"hypkit/lib/privacy/enrol"
)

// command is a program or subcommand, as the templates see it.
type command struct {
	*cli.Command
	Path     string // such as "hyp-policy dest add"
	AllFlags []option
	// Of those that it doesn't inherit, subcommands have its SharedFlags and lack its OwnFlags.
	SharedFlags, OwnFlags []option
	Children              []*command
}

type option struct {
	cli.Flag
	Takes choice
}

// choice is what to offer for a word: @files, @dirs, some words, or nothing.
type choice string

// valueChoices goes by the name that a flag's usage gives its value.
var valueChoices = map[string]choice{
	"FILE": "@files", "DB": "@files", "DIR": "@dirs", "PATH": "@dirs", "FORMAT": enrol.NDJSON + " " + enrol.Parquet,
}

func describe(path []*cli.Command) *command {
	c := &command{Command: path[len(path)-1]}
	for _, step := range path {
		c.Path = strings.TrimSpace(c.Path + " " + step.Name)
	}
	var inherited []cli.Flag
	if len(path) > 1 {
		inherited = handedDown(path[:len(path)-1])
	}
	shared := handedDown(path)
	for _, flag := range append(cli.FlagsOf(path), help) {
		o := option{flag, valueChoices[flag.Value]}
		c.AllFlags = append(c.AllFlags, o)
		switch {
		case slices.Contains(inherited, flag):
		case slices.Contains(shared, flag) || len(c.Sub) == 0:
			c.SharedFlags = append(c.SharedFlags, o)
		default:
			c.OwnFlags = append(c.OwnFlags, o)
		}
	}
	for _, sub := range c.Sub {
		c.Children = append(c.Children, describe(append(slices.Clip(path), sub)))
	}
	return c
}

var help = cli.Flag{Name: "help", Usage: "print usage and examples"}

// handedDown returns the flags that any subcommand of the last command in path has.
func handedDown(path []*cli.Command) []cli.Flag {
	return append(cli.FlagsOf(append(slices.Clip(path), &cli.Command{})), help)
}

// Tree returns the command and all below it.
func (c *command) Tree() []*command {
	return append([]*command{c}, c.Descendants()...)
}

func (c *command) Descendants() (all []*command) {
	for _, child := range c.Children {
		all = append(all, child.Tree()...)
	}
	return all
}

// ValueFlags returns the flags, anywhere in the tree, that take the next word as their value, each once.
func (c *command) ValueFlags() (all []option) {
	for _, each := range c.Tree() {
		for _, o := range each.AllFlags {
			isListed := slices.ContainsFunc(all, func(other option) bool { return other.Name == o.Name })
			if o.Value != "" && !isListed {
				all = append(all, o)
			}
		}
	}
	return all
}

type argument struct {
	At    string // the command's path, and the number of arguments before this one or * for any
	Takes choice
}

// Pattern returns At as a pattern of a shell's case.
func (a argument) Pattern() string { return strings.Replace("'"+a.At+"'", "*'", "'*", 1) }

// Arguments returns the arguments that can be completed.
func (c *command) Arguments() (all []argument) {
	for i, takes := range c.Complete {
		words := strings.ReplaceAll(takes, "@clients", strings.Join(catalog.Sources, " "))
		a := argument{c.Path + " " + strconv.Itoa(i), choice(words)}
		if c.MaxArgs < 0 && i == len(c.Complete)-1 {
			a.At = c.Path + " *"
		}
		if takes != "" {
			all = append(all, a)
		}
	}
	return all
}

func (c *command) UsageLine() string { return strings.TrimSpace(c.Path + " " + c.Args) }

// Siblings returns the names of the other programs.
func (c *command) Siblings() (names []string) {
	for _, program := range programs {
		if program != c.Command {
			names = append(names, program.Name)
		}
	}
	return names
}
