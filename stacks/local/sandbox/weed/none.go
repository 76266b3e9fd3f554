// Package none takes the place of SeaweedFS's clients for Azure and Cloud Storage, which take minutes to compile.
package none

import (
	"errors"
	"net/http"

	"github.com/seaweedfs/seaweedfs/weed/pb/remote_pb"
	"github.com/seaweedfs/seaweedfs/weed/remote_storage"
)

var StaticKeyCredentialTypes []string
var errLeftOut = errors.New("this build has no remote storage")

func MakeWithHTTPClient(*remote_pb.RemoteConf, *http.Client, ...string) (remote_storage.RemoteStorageClient, error) {
	return nil, errLeftOut
}

func ParseInlineCredentials(string) (string, string, error) { return "", "", errLeftOut }
