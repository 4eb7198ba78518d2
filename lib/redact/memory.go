package redact

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"slices"
)

// This file finds the later copies of a secret, knowing only its keyed hash.
//
// A copy may have punctuation in it, so it can't be cut out of a text and looked up. Instead, the first eight bytes of
// each word are boiled down to a sketch. Where a remembered secret has that sketch, its length says how much to hash.

// A value is remembered if its length is between these, and it has a letter and a digit, or else is random. A plain
// word such as "postgres" would be masked in too many other places.
const (
	minRemembered = 8
	maxRemembered = 1024
)

// A Key keeps Fingerprints from being matched against guesses by one who lacks it.
type Key [32]byte

// A Fingerprint is all that is kept of a secret: its sketch, its length, and 64 bits of its HMAC-SHA-256.
type Fingerprint [12]byte

func (f Fingerprint) sketch() uint16 { return binary.BigEndian.Uint16(f[:]) }
func (f Fingerprint) length() int    { return int(binary.BigEndian.Uint16(f[2:])) }

// sketchBits is few, so that a sketch tells next to nothing about how a secret starts.
const sketchBits = 12

// A hasher makes fingerprints under one key.
type hasher struct {
	mac    hash.Hash
	factor uint64
	sum    [sha256.Size]byte
}

func newHasher(key Key) *hasher {
	h := &hasher{mac: hmac.New(sha256.New, key[:])}
	h.factor = binary.LittleEndian.Uint64(h.mac.Sum(nil)) | 1
	return h
}

// sketchOf takes a text of minRemembered bytes or more, and a hasher's factor.
func sketchOf(text []byte, factor uint64) uint16 {
	return uint16(binary.LittleEndian.Uint64(text) * factor >> (64 - sketchBits))
}

func fingerprintStart(sketch uint16, length int) (f Fingerprint) {
	binary.BigEndian.PutUint16(f[:], sketch)
	binary.BigEndian.PutUint16(f[2:], uint16(length))
	return f
}

func (h *hasher) fingerprint(secret []byte) Fingerprint {
	f := fingerprintStart(sketchOf(secret, h.factor), len(secret))
	h.mac.Reset()
	h.mac.Write(secret)
	copy(f[4:], h.mac.Sum(h.sum[:0]))
	return f
}

// A Memory holds secrets whose copies are to be masked. Once made, it is safe for concurrent use.
type Memory struct {
	secrets   []Fingerprint // sorted, so those with one sketch lie together, by length
	hasSketch [1 << sketchBits / 64]uint64
}

// NewMemory returns nil, which holds nothing, if it is given nothing. It keeps the slice.
func NewMemory(secrets []Fingerprint) *Memory {
	if len(secrets) == 0 {
		return nil
	}
	slices.SortFunc(secrets, compareFingerprints)
	m := &Memory{secrets: slices.Compact(secrets)}
	for _, f := range m.secrets {
		sketch := f.sketch() % (1 << sketchBits)
		m.hasSketch[sketch/64] |= 1 << (sketch % 64)
	}
	return m
}

func compareFingerprints(a, b Fingerprint) int { return bytes.Compare(a[:], b[:]) }

// lengths appends those of the secrets that have a sketch, each once.
func (m *Memory) lengths(all []int, sketch uint16) []int {
	for length := minRemembered; ; length++ {
		i, _ := slices.BinarySearchFunc(m.secrets, fingerprintStart(sketch, length), compareFingerprints)
		if i == len(m.secrets) || m.secrets[i].sketch() != sketch || m.secrets[i].length() > maxRemembered {
			return all
		}
		length = m.secrets[i].length()
		all = append(all, length)
	}
}

func (m *Memory) holds(f Fingerprint) bool {
	_, found := slices.BinarySearchFunc(m.secrets, f, compareFingerprints)
	return found
}

func (sc *scanner) mayHoldCopy(text []byte) bool {
	return len(text) >= minRemembered && sc.memories != [2]*Memory{}
}

// copies records each whole word of the text that a memory holds. A text in which nearly every word starts as many
// secrets do would take too long, and is masked whole.
func (sc *scanner) copies(m *Memory) {
	s := sc.text
	lengths := make([]int, 0, 8)
	triesLeft := 4*maxRemembered + len(s)
	for i := m.nextSketch(s, 0, sc.hasher.factor); i < len(s); i = m.nextSketch(s, i+1, sc.hasher.factor) {
		if !startsCopy(s, i) {
			continue
		}
		lengths = m.lengths(lengths[:0], sketchOf(s[i:], sc.hasher.factor))
		triesLeft -= len(lengths)
		if triesLeft < 0 {
			sc.addCopy(0, len(s))
			return
		}
		for _, length := range lengths {
			end := i + length
			isWhole := end <= len(s) && (!alnum[at(s, end)] || !alnum[s[end-1]])
			if isWhole && m.holds(sc.hasher.fingerprint(s[i:end])) {
				sc.addCopy(i, end)
			}
		}
	}
}

func (sc *scanner) addCopy(start, end int) {
	sc.eventful = true
	sc.add(start, end, RepeatedSecret)
}

// nextSketch returns the first position from i on at which a secret may start, or len(s).
func (m *Memory) nextSketch(s []byte, i int, factor uint64) int {
	for last := len(s) - minRemembered; i >= 0 && i <= last; i++ {
		sketch := sketchOf(s[i:i+minRemembered], factor)
		if m.hasSketch[sketch/64]&(1<<(sketch%64)) != 0 {
			return i
		}
	}
	return len(s)
}

// startsCopy reports whether a word starts at i. It may be joined to a flag, as in git log -Sword.
func startsCopy(s []byte, i int) bool {
	return !alnum[s[i]] || startsWord(s, i) || at(s, i-2) == '-' && whitespace[at(s, i-3)]
}

// A Secret is a value that is worth remembering.
type Secret struct {
	Fingerprint
	// HasShape says that the value is known by its own looks too, so that its copies are seldom missed without it.
	HasShape bool
}

func fingerprintsOf(secrets []Secret) (all []Fingerprint) {
	for _, secret := range secrets {
		all = append(all, secret.Fingerprint)
	}
	return all
}

// noteSecrets notes what the spans from first on cover in a text.
func (m *Masker) noteSecrets(text []byte, first int) {
	for _, sp := range m.mergeFrom(first) {
		if sp.rule == RepeatedSecret || sp.rule == PrivateKey {
			continue
		}
		before := len(m.secrets)
		m.noteSecret(text[sp.start:sp.end])
		for i := before; i < len(m.secrets); i++ {
			m.secrets[i].HasShape = sp.rule.isVendorKey() || sp.rule == RandomToken
		}
	}
}

// noteSecret notes a value that is masked. Of one with spaces, such as "Bearer …", it notes each word too.
func (m *Masker) noteSecret(value []byte) {
	if !whitespace.any(value) {
		m.noteWord(value)
		return
	}
	if !lineBreak.any(value) {
		m.noteWord(value)
	}
	for word := range bytes.FieldsSeq(value) {
		m.noteWord(word)
	}
}

// maxSecrets bounds how many are noted in one value.
const maxSecrets = 4096

func (m *Masker) noteWord(word []byte) {
	if len(word) < minRemembered || !letter.any(word) {
		return
	}
	if digit.any(word) || passwordByte.all(word) && evidence(word) > len(word) {
		m.noteAnyWord(word)
	}
}

func (m *Masker) noteAnyWord(word []byte) {
	if len(word) <= maxRemembered && len(m.secrets) < maxSecrets {
		m.secrets = append(m.secrets, Secret{Fingerprint: m.hasher.fingerprint(word)})
	}
}
