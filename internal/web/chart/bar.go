package chart

// Part is an amount within a bar.
type Part struct {
	Class  string
	Amount float64
}

// Segment is a part, laid out.
type Segment struct {
	Class         string
	Start, Length Percent
}

// Bar lays parts end to end over 100%. A part that is there at all gets no less
// than least, at the cost of the others, so one failure in a million still shows.
func Bar(least Percent, parts ...Part) []Segment {
	var total, present float64
	for _, part := range parts {
		if part.Amount > 0 {
			total, present = total+part.Amount, present+1
		}
	}
	var segments []Segment
	var start Percent
	shared := 100 - least*Percent(present)
	for _, part := range parts {
		if part.Amount > 0 {
			length := least + shared*Percent(part.Amount/total)
			segments = append(segments, Segment{part.Class, start, length})
			start += length
		}
	}
	return segments
}
