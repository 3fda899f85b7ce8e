// Command generate prints the Grafana dashboard. It is a module of its own, so
// that the scheduler does not depend on Grafana's SDK. In this folder:
//
//	go run . > ../dashboards/mesos-scheduler.json
package main

import (
	"encoding/json"
	"io"
	"log"
	"os"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

func main() {
	if err := write(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func write(w io.Writer) error {
	built, err := build()
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(built)
}

//nolint:staticcheck // The SDK prefers its second schema, which older Grafanas cannot load.
func build() (dashboard.Dashboard, error) {
	board := dashboard.NewDashboardBuilder("Mesos scheduler").Uid("mesos-scheduler").Tags([]string{"mesos"}).
		Time("now-1h", "now").Refresh("10s").Tooltip(dashboard.DashboardCursorSyncCrosshair).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Prometheus").Type("prometheus")).
		WithVariable(variable("instance", "Scheduler", `label_values(mesos_scheduler_connected, instance)`)).
		WithVariable(variable("model", "Model", `label_values({instance="$instance",model_name!=""}, model_name)`).Multi(true).IncludeAll(true).
			Current(dashboard.VariableOption{Text: oneString("All"), Value: oneString("$__all")}))
	id := uint32(0)
	for _, r := range rows() {
		id++
		header := dashboard.NewRowBuilder(r.title).Id(id)
		if r.repeat != "" {
			header.Repeat(r.repeat)
		}
		board.WithRow(header)
		for _, p := range r.panels {
			id++
			board.WithPanel(chart(p).Id(id))
		}
	}
	return board.Build()
}

func oneString(text string) dashboard.StringOrArrayOfString {
	return dashboard.StringOrArrayOfString{String: &text}
}

func datasource() common.DataSourceRef {
	return common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}
}

func variable(name, label, query string) *dashboard.QueryVariableBuilder {
	return dashboard.NewQueryVariableBuilder(name).Label(label).Datasource(datasource()).Query(dashboard.StringOrMap{String: &query}).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).Sort(dashboard.VariableSortAlphabeticalAsc)
}

func chart(p panel) *timeseries.PanelBuilder {
	built := timeseries.NewPanelBuilder().Title(p.title).Unit(p.unit).Datasource(datasource()).Span(8).Height(8).Min(0).FillOpacity(10).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending))
	for i, q := range p.queries {
		built.WithTarget(prometheus.NewDataqueryBuilder().RefId(string(rune('A' + i))).Expr(q.expr).LegendFormat(q.legend).Range())
	}
	return built
}
