package results

import "testing"

func TestWhatASpreadsheetWouldRunStaysText(t *testing.T) {
	for _, formula := range []string{"=1+1", "+1", "-1+1", "-x", "@SUM(A1)", "\tx", "\rx", "  =1", "\u00a0=1", "＝1", "-1\n=1"} {
		if got := asText(formula); got != "'"+formula {
			t.Errorf("%q became %q", formula, got)
		}
	}
	for _, text := range []string{"", "007", "-5", "-0.5e-3", "a=b", " a"} {
		if got := asText(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}
