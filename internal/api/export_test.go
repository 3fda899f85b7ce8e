package api

// Most tests are in package api_test, since they start a server from package
// server, which imports this one. These are the private names that they need.

const (
	Prefix        = prefix
	MaxSignInForm = maxSignInForm
	SignInPath    = signInPath
	PlainText     = plainText
	MaxSubmission = maxSubmission
	MaxOtherJSON  = maxOtherJSON
	MaxUpload     = maxUpload
	MaxPage       = maxPage
)

type (
	HashList     = hashList
	JobList      = jobList
	RouteList    = routeList
	RetryRequest = retryRequest
	ScaleRequest = scaleRequest

	RollbackRequest = rollbackRequest
	SecretList      = secretList
	SecretValue     = secretValue
)

var (
	Description = description
	Segment     = segment
)

type Endpoint struct{ Method, Path string }

func Endpoints() (all []Endpoint) {
	for _, e := range new(handler).endpoints() {
		all = append(all, Endpoint{e.method, e.path})
	}
	return all
}
