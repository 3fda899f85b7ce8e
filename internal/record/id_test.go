package record

import "testing"

func FuzzParseAttemptID(f *testing.F) {
	for _, text := range []string{"thumbnails.3.41.1", "a.b.1.2.3", ".0.0.0", "", "1.2.3", "a.1.2.", "a.01.2.3", "a.+1.2.3", "a.1.2.2147483648"} {
		f.Add(text, uint32(3), uint32(0), uint32(1))
	}
	f.Fuzz(func(t *testing.T, text string, job, index, number uint32) {
		// Two spellings of one id would let a stranger's task pass for ours.
		if id, ok := ParseAttemptID(text); ok && id.String() != text {
			t.Errorf("%q is read as %q", text, id)
		} else if !ok && id != (AttemptID{}) {
			t.Errorf("%q is refused, but gives %+v", text, id)
		}
		want := AttemptID{Name: text, Job: JobID(job >> 1), Index: int(index >> 1), Number: int(number >> 1)}
		if got, ok := ParseAttemptID(want.String()); !ok || got != want {
			t.Errorf("%+v comes back as %+v", want, got)
		}
	})
}
