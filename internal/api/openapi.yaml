openapi: 3.0.3
info:
  title: mesos-scheduler
  version: "1"
  description: >-
    Jobs, tasks, logs and outputs of one scheduler. Fields may be added to any answer.
    A request with an unknown field is refused.
servers:
  - url: /api/v1
security:
  - token: []

paths:
  /openapi.yaml:
    get:
      operationId: describe
      summary: This file
      responses:
        "200":
          description: The description of the API
          content: {application/yaml: {}}
        default: {$ref: "#/components/responses/Problem"}

  /overview:
    get:
      operationId: getOverview
      summary: The scheduler at a glance
      responses:
        "200":
          description: The connection, and totals
          content: {application/json: {schema: {$ref: "#/components/schemas/Overview"}}}
        default: {$ref: "#/components/responses/Problem"}

  /agents:
    get:
      operationId: listAgents
      summary: The agents that have made offers or run tasks
      parameters:
        - name: search
          in: query
          description: A part of a hostname, of an attribute as name=value, or of the name of a job that runs there; or a whole id
          schema: {type: string}
        - {name: state, in: query, description: Only those in this state, schema: {$ref: "#/components/schemas/AgentState"}}
        - name: order
          in: query
          description: >-
            By hostname, or beginning with the most tasks, the most CPUs or the latest offer; silent and lost
            agents come last. The default is the order first seen.
          schema: {type: string, enum: [name, tasks, capacity, offer]}
        - {name: offset, in: query, description: The next of the page before, schema: {type: integer, minimum: 0}}
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: A page of agents
          content: {application/json: {schema: {$ref: "#/components/schemas/AgentPage"}}}
        default: {$ref: "#/components/responses/Problem"}

  /agents/{agent}:
    get:
      operationId: getAgent
      summary: An agent with all our tasks there, and its latest offers
      parameters:
        - {name: agent, in: path, required: true, description: "An id, or a hostname, which means the newest agent of that name that is still there", schema: {type: string}}
      responses:
        "200":
          description: The agent
          content: {application/json: {schema: {$ref: "#/components/schemas/Agent"}}}
        default: {$ref: "#/components/responses/Problem"}

  /teardown:
    post:
      operationId: tearDown
      summary: Cancel all unfinished jobs, remove the framework from Mesos, and stop the server
      description: While the master is away it answers 503 and changes nothing.
      responses:
        "204": {description: The framework is gone}
        default: {$ref: "#/components/responses/Problem"}

  /backup:
    post:
      operationId: backUp
      summary: The whole state as one file, for `scheduler restore`
      description: For admins. If it fails halfway, the connection is broken off.
      responses:
        "200":
          description: A tar archive
          content: {application/octet-stream: {schema: {type: string, format: binary}}}
        default: {$ref: "#/components/responses/Problem"}

  /takeover:
    get:
      operationId: planTakeover
      summary: What would follow if a held server went on now
      description: For admins. It answers 409 unless the server is held.
      responses:
        "200":
          description: The plan
          content: {application/json: {schema: {$ref: "#/components/schemas/Takeover"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: takeOver
      summary: Let a held server go on
      description: For admins. It evicts any other scheduler that has the framework, and kills the tasks that the state does not have.
      responses:
        "204": {description: The hold has ended}
        default: {$ref: "#/components/responses/Problem"}

  /artifacts:
    post:
      operationId: uploadArtifacts
      summary: Upload many inputs in one request
      description: After an error, some of them may be stored.
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              properties:
                file: {type: array, description: Each has its SHA-256 as its file name, items: {type: string, format: binary}}
      responses:
        "204": {description: All are stored}
        default: {$ref: "#/components/responses/Problem"}

  /artifacts/missing:
    post:
      operationId: findMissingArtifacts
      summary: Ask which input files the server lacks
      description: Those that it has are kept for at least another hour.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/HashList"}}}
      responses:
        "200":
          description: The hashes to upload
          content: {application/json: {schema: {$ref: "#/components/schemas/HashList"}}}
        default: {$ref: "#/components/responses/Problem"}

  /artifacts/{sha256}:
    put:
      operationId: uploadArtifact
      summary: Upload an input file, or a folder as a tar archive
      parameters:
        - {name: sha256, in: path, required: true, description: The hash of the body, schema: {$ref: "#/components/schemas/SHA256"}}
      requestBody:
        content: {application/octet-stream: {schema: {type: string, format: binary}}}
      responses:
        "204": {description: The content is stored}
        default: {$ref: "#/components/responses/Problem"}

  /jobs:
    get:
      operationId: listJobs
      summary: Jobs, newest first
      parameters:
        - $ref: "#/components/parameters/state"
        - {name: search, in: query, description: "A part of the name or of a label, or a whole label as name=value, in any letter case", schema: {type: string}}
        - {name: before, in: query, description: The next or previous of another page, schema: {type: integer, minimum: 0}}
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: A page of jobs
          content: {application/json: {schema: {$ref: "#/components/schemas/JobPage"}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: submit
      summary: Submit jobs, schedules and routes, all or none
      description: >-
        A job that is identical to an unfinished one is that job. A different one under its name
        is a 409, unless both are services, in which case it rolls out.
      parameters:
        - $ref: "#/components/parameters/owner"
        - name: Idempotency-Key
          in: header
          description: A repeat by the same user with the same key changes nothing. Another submission with that key is a 409.
          schema: {type: string, maxLength: 255}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Submission"}}}
      responses:
        "200":
          description: The jobs, in the order sent, once they are on disk
          content: {application/json: {schema: {$ref: "#/components/schemas/JobList"}}}
        default: {$ref: "#/components/responses/Problem"}

  /jobs/{job}:
    parameters:
      - $ref: "#/components/parameters/job"
    get:
      operationId: getJob
      summary: The status of a job
      parameters:
        - name: wait
          in: query
          description: >-
            Hold the answer for up to this long, at most 10m, until the job has ended,
            or is a service that is ready or whose rollout has stopped.
          schema: {$ref: "#/components/schemas/Duration"}
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteJob
      summary: Forget a job that has ended, with its outputs
      responses:
        "204": {description: The job is gone}
        default: {$ref: "#/components/responses/Problem"}

  /jobs/{job}/cancel:
    parameters:
      - $ref: "#/components/parameters/job"
    post:
      operationId: cancelJob
      summary: Kill a job's tasks and start no more
      description: The job ends when its tasks have. One that has ended stays as it is.
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Problem"}

  /jobs/{job}/retry:
    parameters:
      - $ref: "#/components/parameters/job"
    post:
      operationId: retryJob
      summary: Run a job's failed and cancelled tasks again
      requestBody:
        description: A mended job, if given, must have the same name and items.
        content: {application/json: {schema: {$ref: "#/components/schemas/Retry"}}}
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Problem"}

  /jobs/{job}/scale:
    parameters:
      - $ref: "#/components/parameters/job"
    post:
      operationId: scaleService
      summary: Set the number of instances of a service
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Scale"}}}
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Problem"}

  /plan:
    post:
      operationId: plan
      summary: What a submission would do
      description: It stores nothing, and refuses what the submission would, except that inputs need not have been uploaded.
      parameters: [$ref: "#/components/parameters/owner"]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Submission"}}}
      responses:
        "200":
          description: A step for each job and route
          content: {application/json: {schema: {$ref: "#/components/schemas/Plan"}}}
        default: {$ref: "#/components/responses/Problem"}

  /jobs/{job}/spec:
    parameters:
      - $ref: "#/components/parameters/job"
      - $ref: "#/components/parameters/version"
    get:
      operationId: getSpec
      summary: A job's spec, with what may be secret hidden
      description: The name of a job that a schedule starts means that whole schedule, and an id one firing.
      responses:
        "200":
          description: The spec
          content: {application/json: {schema: {$ref: "#/components/schemas/ShownSpec"}}}
        default: {$ref: "#/components/responses/Problem"}

  /jobs/{job}/spec.yaml:
    parameters:
      - $ref: "#/components/parameters/job"
      - $ref: "#/components/parameters/version"
    get:
      operationId: getJobFile
      summary: The same as a job file
      responses:
        "200":
          description: The job file
          content: {text/plain: {}}
        default: {$ref: "#/components/responses/Problem"}

  /jobs/{job}/history:
    parameters:
      - $ref: "#/components/parameters/job"
    get:
      operationId: getHistory
      summary: The versions that a service keeps
      responses:
        "200":
          description: The versions
          content: {application/json: {schema: {$ref: "#/components/schemas/History"}}}
        default: {$ref: "#/components/responses/Problem"}

  /jobs/{job}/restart:
    parameters:
      - $ref: "#/components/parameters/job"
    post:
      operationId: restartService
      summary: Replace every instance of a service with one of the same version
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Problem"}

  /jobs/{job}/rollback:
    parameters:
      - $ref: "#/components/parameters/job"
    post:
      operationId: rollBackService
      summary: Roll a service out to a version that it keeps
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Rollback"}}}
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Problem"}

  /jobs/{job}/tasks:
    parameters:
      - $ref: "#/components/parameters/job"
    get:
      operationId: listTasks
      summary: A job's tasks, by rising index
      parameters:
        - $ref: "#/components/parameters/state"
        - {name: from, in: query, description: The lowest index, schema: {type: integer, minimum: 0}}
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: A page of tasks
          content: {application/json: {schema: {$ref: "#/components/schemas/TaskPage"}}}
        default: {$ref: "#/components/responses/Problem"}

  /jobs/{job}/tasks.csv:
    parameters:
      - $ref: "#/components/parameters/job"
    get:
      operationId: getTaskTable
      summary: All tasks of a job as a table, with a header and a row for each
      parameters:
        - $ref: "#/components/parameters/state"
      responses:
        "200":
          description: The table. A fault after its first byte closes the connection without ending the body.
          content: {text/csv: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Problem"}

  /jobs/{job}/tasks/{index}:
    parameters:
      - $ref: "#/components/parameters/job"
      - $ref: "#/components/parameters/index"
    get:
      operationId: getTask
      summary: A task with its attempts
      responses:
        "200":
          description: The task
          content: {application/json: {schema: {$ref: "#/components/schemas/Task"}}}
        default: {$ref: "#/components/responses/Problem"}

  /jobs/{job}/tasks/{index}/logs:
    parameters:
      - $ref: "#/components/parameters/job"
      - $ref: "#/components/parameters/index"
    get:
      operationId: getLog
      summary: A log of one attempt, byte for byte
      description: >-
        The status is sent with the first byte. A fault after that closes the connection
        without ending the body. A log whose sandbox is gone is a 404, except that the last
        64 KiB of a failed attempt's stderr are kept. A cached task has the logs of the run
        that made its results.
      parameters:
        - {name: stream, in: query, schema: {type: string, enum: [stdout, stderr], default: stdout}}
        - {name: attempt, in: query, description: Counted from 1; 0 is the latest, schema: {type: integer, minimum: 0}}
        - {name: follow, in: query, description: Wait for the attempt to be launched and go on until it ends, schema: {type: boolean}}
        - {name: tail, in: query, description: Start this many bytes before the end, schema: {type: integer, minimum: 0, maximum: 16777216}}
        - {name: from, in: query, description: "Start at this byte, in place of tail", schema: {type: integer, format: int64, minimum: 0}}
      responses:
        "200":
          description: The log
          content: {text/plain: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Problem"}

  /jobs/{job}/tasks/{index}/logs/size:
    parameters:
      - $ref: "#/components/parameters/job"
      - $ref: "#/components/parameters/index"
    get:
      operationId: getLogSize
      summary: How many bytes of a log have been written, which is 0 before its attempt has started
      parameters:
        - {name: stream, in: query, schema: {type: string, enum: [stdout, stderr], default: stdout}}
        - {name: attempt, in: query, description: Counted from 1; 0 is the latest, schema: {type: integer, minimum: 0}}
      responses:
        "200":
          description: The size
          content: {application/json: {schema: {type: object, required: [size], properties: {size: {type: integer, format: int64}}}}}
        default: {$ref: "#/components/responses/Problem"}

  /jobs/{job}/tasks/{index}/outputs:
    parameters:
      - $ref: "#/components/parameters/job"
      - $ref: "#/components/parameters/index"
    get:
      operationId: listOutputs
      summary: The saved outputs of a task that has succeeded, or under failed/ the files of keep_failed of one that has failed
      responses:
        "200":
          description: The files, the folders, and what was left behind
          content: {application/json: {schema: {$ref: "#/components/schemas/OutputList"}}}
        default: {$ref: "#/components/responses/Problem"}

  /jobs/{job}/tasks/{index}/outputs/{path}:
    parameters:
      - $ref: "#/components/parameters/job"
      - $ref: "#/components/parameters/index"
      - {name: path, in: path, required: true, description: As listed; its slashes may be escaped or not, schema: {type: string}}
    get:
      operationId: getOutput
      summary: One output, always as an attachment
      responses:
        "200":
          description: The file
          content: {application/octet-stream: {schema: {type: string, format: binary}}}
        "206":
          description: The part that a Range header asked for
          content: {application/octet-stream: {schema: {type: string, format: binary}}}
        "416":
          description: The range is outside the file
        default: {$ref: "#/components/responses/Problem"}

  /events:
    get:
      operationId: listEvents
      summary: Who did what, and what became of jobs. A page has the oldest first; without after, it has the latest events
      parameters:
        - {name: job, in: query, description: "An id, or NAME or OWNER/NAME for all jobs and schedules that have had the name", schema: {type: string}}
        - {name: after, in: query, description: "The first events after this id; 0 is the start, and an answer's next goes on", schema: {type: integer, minimum: 0}}
        - {name: before, in: query, description: The last events before this id, schema: {type: integer, minimum: 0}}
        - {name: wait, in: query, description: "With after: how long to wait for an event if there is none, up to 10m", schema: {$ref: "#/components/schemas/Duration"}}
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: A page of events
          content: {application/json: {schema: {$ref: "#/components/schemas/EventPage"}}}
        default: {$ref: "#/components/responses/Problem"}

  /schedules:
    get:
      operationId: listSchedules
      summary: Schedules by name, each with its last 5 firings
      parameters:
        - {name: search, in: query, description: "As for jobs, in any of the schedule's jobs", schema: {type: string}}
        - {name: last_result, in: query, description: Only those whose last firing ended so, schema: {type: string, enum: [succeeded, failed, cancelled]}}
        - {name: offset, in: query, description: How many to leave out, schema: {type: integer, minimum: 0}}
        - {name: limit, in: query, description: The size of a page; the default is all, schema: {type: integer, minimum: 1, maximum: 1000}}
      responses:
        "200":
          description: A page of schedules
          content: {application/json: {schema: {$ref: "#/components/schemas/SchedulePage"}}}
        default: {$ref: "#/components/responses/Problem"}

  /schedules/{schedule}:
    parameters:
      - $ref: "#/components/parameters/schedule"
    get:
      operationId: getSchedule
      summary: A schedule with its last 20 firings
      responses:
        "200": {$ref: "#/components/responses/Schedule"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteSchedule
      summary: Forget a schedule, and leave its firings
      responses:
        "204": {description: The schedule is gone}
        default: {$ref: "#/components/responses/Problem"}

  /schedules/{schedule}/trigger:
    parameters:
      - $ref: "#/components/parameters/schedule"
    post:
      operationId: triggerSchedule
      summary: Fire a schedule now, even a paused one
      description: That is the first firing of the answer. Overlap applies, and a firing that it would skip is a 409.
      responses:
        "200": {$ref: "#/components/responses/Schedule"}
        default: {$ref: "#/components/responses/Problem"}

  /schedules/{schedule}/pause:
    parameters:
      - $ref: "#/components/parameters/schedule"
    post:
      operationId: pauseSchedule
      summary: Keep a schedule from firing at its times
      description: What runs goes on.
      responses:
        "200": {$ref: "#/components/responses/Schedule"}
        default: {$ref: "#/components/responses/Problem"}

  /schedules/{schedule}/resume:
    parameters:
      - $ref: "#/components/parameters/schedule"
    post:
      operationId: resumeSchedule
      summary: End a pause
      description: The times of the pause are not made up for.
      responses:
        "200": {$ref: "#/components/responses/Schedule"}
        default: {$ref: "#/components/responses/Problem"}

  /users:
    get:
      operationId: listUsers
      summary: Every user, with their share, quota and hours
      responses:
        "200":
          description: The users, by name
          content: {application/json: {schema: {$ref: "#/components/schemas/UserList"}}}
        default: {$ref: "#/components/responses/Problem"}

  /users/{user}:
    parameters:
      - $ref: "#/components/parameters/user"
    post:
      operationId: addUser
      summary: Add a user
      description: For admins. A name that is taken, in any letter case, is 409.
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/UserSettings"}}}
      responses:
        "200": {$ref: "#/components/responses/NewToken"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: setUser
      summary: Change the settings that are given
      description: For admins.
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/UserSettings"}}}
      responses:
        "204": {description: The change is stored}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: removeUser
      summary: Remove a user
      description: For admins. The user's jobs and schedules go on, and keep the secrets that they use. Other secrets are deleted.
      responses:
        "204": {description: The token no longer works}
        default: {$ref: "#/components/responses/Problem"}

  /users/{user}/token:
    parameters:
      - $ref: "#/components/parameters/user"
    post:
      operationId: replaceToken
      summary: Give a user a new token
      description: For admins. The old token and its cookies stop working, and the requests under way with them end.
      responses:
        "200": {$ref: "#/components/responses/NewToken"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: revokeToken
      summary: Leave a user without a token
      description: For admins. The user's jobs and schedules go on.
      responses:
        "204": {description: The token no longer works}
        default: {$ref: "#/components/responses/Problem"}

  /secrets:
    get:
      operationId: listSecrets
      summary: The caller's secrets, by name. No request returns a value
      responses:
        "200":
          description: All of them
          content: {application/json: {schema: {$ref: "#/components/schemas/SecretList"}}}
        default: {$ref: "#/components/responses/Problem"}

  /secrets/{secret}:
    parameters:
      - {name: secret, in: path, required: true, schema: {type: string, maxLength: 128}}
    put:
      operationId: setSecret
      summary: Add or replace one of the caller's secrets
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/SecretValue"}}}
      responses:
        "204": {description: The secret is stored}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteSecret
      summary: Forget one of the caller's secrets. One that is in use answers 409
      responses:
        "204": {description: The secret is gone}
        default: {$ref: "#/components/responses/Problem"}

  /routes:
    get:
      operationId: listRoutes
      summary: The gateway's routes, by model
      responses:
        "200":
          description: All routes
          content: {application/json: {schema: {$ref: "#/components/schemas/RouteList"}}}
        default: {$ref: "#/components/responses/Problem"}

  /routes/{model}:
    delete:
      operationId: deleteRoute
      summary: Forget a route
      parameters:
        - {name: model, in: path, required: true, schema: {type: string}}
      responses:
        "204": {description: The route is gone}
        default: {$ref: "#/components/responses/Problem"}

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: >-
        A user's token. Without a valid one the answer is 401. It is 403 to a change of what another user owns, to a read
        of its spec, logs or outputs, and to what is for admins. An admin may do all.

  parameters:
    job: {name: job, in: path, required: true, description: "An id; a name, which means the caller's latest job of that name or else a service; or OWNER%2FNAME", schema: {type: string}}
    owner: {name: owner, in: query, description: The user for whom an admin submits, schema: {type: string}}
    schedule: {name: schedule, in: path, required: true, description: "The name of the job that has it, or OWNER%2FNAME for another user's", schema: {type: string}}
    user: {name: user, in: path, required: true, description: "Up to 64 ASCII letters, digits, '-', '_' and '.'", schema: {type: string}}
    version: {name: version, in: query, description: A version of a service; the default is the current, schema: {type: integer, minimum: 0}}
    index: {name: index, in: path, required: true, description: Counted from 0, schema: {type: integer, minimum: 0}}
    state: {name: state, in: query, description: Only those in this state, schema: {$ref: "#/components/schemas/State"}}
    limit: {name: limit, in: query, description: The size of a page, schema: {type: integer, minimum: 0, maximum: 1000, default: 100}}

  responses:
    Job:
      description: The status of the job
      content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
    Schedule:
      description: The status of the schedule
      content: {application/json: {schema: {$ref: "#/components/schemas/Schedule"}}}
    NewToken:
      description: The token, which cannot be shown again
      content: {application/json: {schema: {$ref: "#/components/schemas/NewToken"}}}
    Problem:
      description: A refusal or a fault
      content: {application/json: {schema: {$ref: "#/components/schemas/Problem"}}}

  schemas:
    Problem:
      type: object
      required: [status, error]
      properties:
        status: {type: integer, description: The HTTP status}
        error: {type: string, description: The cause and what to do about it}
    State: {type: string, enum: [pending, running, succeeded, failed, cancelled, skipped]}
    Duration: {type: string, example: 1m30s}
    SHA256: {type: string, pattern: "^[0-9a-f]{64}$"}
    HashList:
      type: object
      required: [sha256]
      properties:
        sha256: {type: array, items: {$ref: "#/components/schemas/SHA256"}}

    # What is asked for. docs/job-file.md explains the fields and gives their limits.

    Submission:
      type: object
      properties:
        jobs: {type: array, nullable: true, items: {$ref: "#/components/schemas/Spec"}}
        routes: {type: array, items: {$ref: "#/components/schemas/Route"}}
    Retry:
      type: object
      properties:
        job: {$ref: "#/components/schemas/Spec"}
        tasks: {type: array, minItems: 1, maxItems: 1000, description: Only the tasks with these indexes, items: {type: integer}}
    Scale:
      type: object
      required: [instances]
      properties:
        instances: {type: integer, minimum: 0, maximum: 1000}
    Spec:
      type: object
      description: A job. It needs a command or an executor.
      required: [name]
      properties:
        name: {type: string}
        command: {$ref: "#/components/schemas/Command"}
        labels: {type: object, description: For people to find the job by, additionalProperties: {type: string}}
        secrets: {type: object, description: "By variable, the name of the secret that is its value", additionalProperties: {type: string}}
        workers: {type: string, enum: [auto, always, never]}
        executor: {$ref: "#/components/schemas/File"}
        each: {type: array, description: One task per item, items: {type: string}}
        count: {type: integer, description: That many tasks without items}
        table: {$ref: "#/components/schemas/Table"}
        each_task: {type: string, description: "A job. This one has a task for each of its tasks, with that one's item and outputs"}
        each_output: {$ref: "#/components/schemas/OutputsOf"}
        resources: {$ref: "#/components/schemas/Needs"}
        ports: {type: array, items: {type: string}}
        constraints: {type: array, items: {type: string, example: rack == a}}
        env: {type: object, description: "In an answer each value is <hidden>, which in a submission keeps that of the unfinished job", additionalProperties: {type: string}}
        files: {type: array, items: {$ref: "#/components/schemas/File"}}
        job_files: {type: array, description: Inputs that other jobs make, items: {$ref: "#/components/schemas/OutputsOf"}}
        outputs: {type: array, description: Glob patterns, items: {type: string}}
        required_outputs: {type: array, description: Those of the outputs that fail a task if they match nothing, items: {type: string}}
        keep_failed: {type: array, description: Glob patterns for the files to keep of a task that failed, items: {type: string}}
        cache: {type: boolean, description: Take a task's results from an earlier run of the same work}
        retry_on: {type: array, description: "The only failures that are retried: exit statuses, timeout, memory, disk, signal", items: {type: string, example: "75"}}
        port_settings: {type: object, description: "By name in ports, what else is said of that port", additionalProperties: {$ref: "#/components/schemas/Port"}}
        env_alias: {type: object, description: "Variables that get the value of one that the scheduler sets", additionalProperties: {type: string, example: PORT_HTTP}}
        user: {type: string, description: The Unix user of tasks}
        image: {type: string, description: "With no command or executor, its own entry point runs"}
        args: {type: array, description: Arguments for the image's entry point, items: {type: string}}
        containerizer: {type: string, enum: [mesos, docker]}
        network: {type: string, enum: [host, bridge]}
        workdir: {type: string, enum: [sandbox, image]}
        pull: {type: string, enum: [missing, always]}
        docker: {$ref: "#/components/schemas/Docker"}
        volumes: {type: array, items: {$ref: "#/components/schemas/Volume"}}
        retries: {type: integer}
        timeout: {$ref: "#/components/schemas/Duration"}
        max_failures: {type: integer}
        max_running: {type: integer}
        on_lost: {type: string, enum: [retry, fail]}
        kill_grace: {$ref: "#/components/schemas/Duration"}
        priority: {type: integer}
        preemptible: {type: boolean}
        after: {type: array, items: {type: string}}
        when: {type: object, description: "By name in after, how that job must have ended", additionalProperties: {type: string, enum: [succeeded, failed, ended]}}
        schedule: {$ref: "#/components/schemas/ScheduleSpec"}
        service: {$ref: "#/components/schemas/ServiceSpec"}
    ScheduleSpec:
      type: object
      description: When the job is started, with those of its submission that run after it
      required: [cron]
      properties:
        cron: {type: string, description: "Five fields as in a crontab, a word such as @daily, or @every 90s", example: "30 2 * * *"}
        zone: {type: string, default: UTC, example: Europe/Berlin}
        overlap: {type: string, default: skip, enum: [skip, wait, replace]}
        missed: {type: string, default: run, enum: [run, skip]}
    Table:
      type: object
      description: >-
        One task per line of an upload. Each line is JSON, such as
        {"item": "a", "env": {"ITEM_SIZE": "3"}, "files": [{"path": "a.txt", "sha256": "..."}]},
        where env and files may be left out, and each of the files is a File without extract.
      required: [sha256, rows]
      properties:
        sha256: {$ref: "#/components/schemas/SHA256"}
        rows: {type: integer}
    OutputsOf:
      type: object
      description: Output files of another job. As each_output, there is one task for each, and no as
      required: [job]
      properties:
        job: {type: string}
        match: {type: string, description: A glob pattern for their paths; the default is all}
        as: {type: string, description: Their folder in the sandbox; the default is the job's name}
    Command:
      type: object
      description: One of the two
      properties:
        shell: {type: string, description: A line for sh -c}
        argv: {type: array, items: {type: string}}
    Needs:
      type: object
      description: What one task needs
      properties:
        cpus: {type: number, default: 1}
        mem_mib: {type: number, default: 128}
        max_mem_mib: {type: number, description: "A task that is killed for memory runs again with twice as much, up to this"}
        disk_mib: {type: number}
        gpus: {type: integer}
    File:
      type: object
      description: An input, which is a url or the sha256 of an upload. With both, the content of the url is checked
      properties:
        url: {type: string}
        sha256: {$ref: "#/components/schemas/SHA256"}
        path: {type: string, description: Its place in the sandbox}
        extract: {type: boolean, description: Unpack the archive into the sandbox}
        executable: {type: boolean}
        folder: {type: boolean, description: The upload is a tar archive whose entries start with path}
    Port:
      type: object
      properties:
        host: {type: integer, description: A fixed port on the agent}
        container: {type: integer, description: The port that a bridge forwards it to}
        protocol: {type: string, enum: [tcp, udp, "tcp,udp"]}
    NamedPort:
      type: object
      properties:
        name: {type: string}
        host: {type: integer}
        container: {type: integer}
        protocol: {type: string, enum: [udp, "tcp,udp"]}
    Container:
      type: object
      description: What the job leaves at its default is left out
      properties:
        image: {type: string}
        containerizer: {type: string, enum: [mesos, docker]}
        network: {type: string, enum: [bridge]}
        pull: {type: string, enum: [always]}
        args: {type: array, items: {type: string}}
        privileged: {type: boolean}
        parameters: {type: array, description: The names of its Docker parameters, items: {type: string}}
    Docker:
      type: object
      properties:
        parameters: {type: array, description: Options of docker run, items: {type: string, example: shm-size=1g}}
        privileged: {type: boolean}
    Volume:
      type: object
      required: [host, container]
      properties:
        host: {type: string}
        container: {type: string}
        read_only: {type: boolean}
    ServiceSpec:
      type: object
      properties:
        instances: {type: integer}
        health: {$ref: "#/components/schemas/HealthCheck"}
        metrics: {$ref: "#/components/schemas/Metrics"}
        models: {$ref: "#/components/schemas/Models"}
        autoscale: {$ref: "#/components/schemas/AutoscaleSpec"}
        drain: {$ref: "#/components/schemas/Duration"}
        rollout_timeout: {$ref: "#/components/schemas/Duration"}
        max_extra: {type: integer, default: 1, description: The most instances beyond the wanted ones in a rollout}
        max_down: {type: integer, description: "The most healthy instances that a rollout may be short of. The default is 0, or 1 where no extra one can run"}
    HealthCheck:
      type: object
      description: A command, or else an HTTP GET of path on port, or without a path a TCP connection
      properties:
        command: {type: string}
        port: {type: string}
        path: {type: string}
        interval: {$ref: "#/components/schemas/Duration"}
        timeout: {$ref: "#/components/schemas/Duration"}
        https: {type: boolean, description: The GET is over TLS; the certificate is not verified}
        grace: {$ref: "#/components/schemas/Duration"}
        failures: {type: integer}
    Metrics:
      type: object
      required: [port]
      properties:
        port: {type: string}
        path: {type: string}
        interval: {$ref: "#/components/schemas/Duration"}
    Models:
      type: object
      required: [port, names]
      properties:
        port: {type: string}
        names: {type: array, items: {type: string}}
        key_secret: {type: string, description: The one of the job's secrets that the gateway sends to an instance as its API key}
    AutoscaleSpec:
      type: object
      required: [max]
      properties:
        min: {type: integer}
        max: {type: integer}
        requests: {type: integer, default: 16, description: How many one instance should have in flight}
        idle: {$ref: "#/components/schemas/Duration"}
    Route:
      type: object
      required: [model, targets]
      properties:
        model: {type: string}
        targets: {type: object, description: Weights by model, additionalProperties: {type: integer}}

    # What is reported.

    SecretValue:
      type: object
      required: [value]
      properties:
        value: {type: string, minLength: 1, description: "Up to 64 KiB without NUL, taken as it is"}
    SecretList:
      type: object
      required: [secrets]
      properties:
        secrets: {type: array, items: {$ref: "#/components/schemas/Secret"}}
    Secret:
      type: object
      required: [name, changed]
      properties:
        name: {type: string}
        changed: {type: string, format: date-time}
        used_by: {type: array, description: Unfinished and scheduled jobs, items: {type: string}}
    RouteList:
      type: object
      required: [routes]
      properties:
        routes: {type: array, items: {$ref: "#/components/schemas/Route"}}
    JobList:
      type: object
      required: [jobs]
      properties:
        jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
        schedules: {type: array, description: "Those of the submission, whose jobs are not among jobs", items: {$ref: "#/components/schemas/Schedule"}}
    EventPage:
      type: object
      required: [events, more, next]
      properties:
        events: {type: array, items: {$ref: "#/components/schemas/Event"}}
        more: {type: boolean, description: "The limit has left some out: later ones with after, and otherwise earlier ones"}
        next: {type: integer, description: The after that goes on from this page}
    Event:
      type: object
      required: [id, time, kind, text]
      properties:
        id: {type: integer, description: "From 1, in the order of the events"}
        time: {type: string, format: date-time}
        kind: {type: string, example: job_failed, description: "docs/events.md lists them, and later releases may add some"}
        user: {type: string, description: Who made the change; absent for what the scheduler did or saw by itself}
        job_id: {type: integer}
        name: {type: string, description: Of the job or the schedule}
        owner: {type: string, description: Of the job or the schedule}
        text: {type: string}
    SchedulePage:
      type: object
      required: [schedules, total]
      properties:
        schedules: {type: array, items: {$ref: "#/components/schemas/Schedule"}}
        total: {type: integer, description: All that match}
    Schedule:
      type: object
      required: [name, cron, zone, overlap, missed, jobs, paused, submitted, firings]
      properties:
        name: {type: string}
        owner: {type: string}
        foreign: {type: boolean, description: The owner is not the caller}
        redacted: {type: boolean, description: "The caller is no admin either, and cannot change it or read its spec"}
        cron: {type: string}
        zone: {type: string}
        overlap: {type: string, enum: [skip, wait, replace]}
        missed: {type: string, enum: [run, skip]}
        jobs: {type: array, description: "Those that each firing starts, beginning with its own", items: {type: string}}
        labels: {type: object, additionalProperties: {type: string}}
        paused: {type: boolean}
        next: {type: string, format: date-time, description: In its zone; absent while it is paused}
        submitted: {type: string, format: date-time, description: When it was last changed}
        last_result: {type: string, enum: [succeeded, failed, cancelled], description: That of the last firing to end}
        last_success: {type: string, format: date-time, description: When the last firing that succeeded ended}
        skipped_in_a_row: {type: integer, description: Firings since the last that was started}
        firings: {type: array, description: Newest first, items: {$ref: "#/components/schemas/Firing"}}
    Firing:
      type: object
      description: It is pending while it waits for the firing before it, and running until all its jobs have ended
      required: [time, state]
      properties:
        time: {type: string, format: date-time, description: Its SCHEDULED_TIME}
        triggered: {type: boolean}
        state: {$ref: "#/components/schemas/State"}
        reason: {type: string, description: "Why it waits, was skipped or did not succeed"}
        first_job: {type: integer, description: Its jobs have the ids from first_job to last_job}
        last_job: {type: integer}
        job_to_see: {type: integer, description: "The job that reason names, or else the first; absent once that is deleted"}
        started: {type: string, format: date-time}
        ended: {type: string, format: date-time}
    JobPage:
      type: object
      required: [jobs]
      properties:
        jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
        next: {type: integer, description: The before of the next page; absent on the last}
        previous: {type: integer, description: The before of the previous page; absent on the first two}
        counts: {$ref: "#/components/schemas/Counts"}
    Job:
      type: object
      required: [id, name, state, waiting, tasks, resources, priority, submitted]
      properties:
        id: {type: integer}
        name: {type: string}
        state: {$ref: "#/components/schemas/State"}
        waiting: {type: string, description: Why tasks wait; empty if none does}
        schedule: {type: string, description: The schedule that started it}
        scheduled_time: {type: string, format: date-time, description: Its SCHEDULED_TIME}
        never_fits: {type: boolean, description: "No known agent would do, even if it were idle"}
        waiting_since: {type: string, format: date-time}
        message: {type: string, description: Why the job was stopped early}
        tasks: {$ref: "#/components/schemas/Counts"}
        command: {type: string}
        container: {$ref: "#/components/schemas/Container"}
        user: {type: string, description: Set if the job names its own}
        ports: {type: array, items: {$ref: "#/components/schemas/NamedPort"}}
        resources: {$ref: "#/components/schemas/Resources"}
        priority: {type: integer}
        owner: {type: string}
        foreign: {type: boolean, description: The owner is not the caller}
        redacted: {type: boolean, description: "The caller is no admin either, so all that quotes its spec, items, logs or outputs is left out"}
        preemptible: {type: boolean, description: "Its tasks may be killed to make room for other work"}
        displaced: {type: integer, description: "How many attempts were"}
        after: {type: array, items: {type: string}}
        outputs: {type: array, items: {type: string}}
        keep_failed: {type: array, items: {type: string}}
        when: {type: object, description: For those of after that need not succeed, additionalProperties: {type: string, enum: [failed, ended]}}
        submitted: {type: string, format: date-time}
        started: {type: string, format: date-time}
        ended: {type: string, format: date-time}
        idle_seconds: {type: number, description: The time since started in which it lay ended or interrupted}
        cancelled_by: {type: string, description: The user who cancelled it}
        behind_parent: {type: boolean, description: Nothing was stopped; the message says why the job in each_task kept some tasks from running}
        total_unknown: {type: boolean, description: The job that its tasks follow from has not yet said how many there are}
        outdated: {type: string, description: "Which results it keeps from before a retry, although their inputs have changed"}
        no_retry: {type: string, description: Why a retry of its failed and cancelled tasks would be refused}
        cancels_too: {type: array, description: The jobs that would be cancelled with it; not in lists, items: {type: string}}
        used_by: {type: array, description: The jobs that could start no more tasks without this service; not in lists, items: {type: string}}
        failures: {type: array, description: Commonest first; for a service all that it ever had, items: {$ref: "#/components/schemas/Failure"}}
        workers: {type: integer}
        no_workers: {type: string, description: Why it has stopped using workers}
        used:
          type: object
          description: What its attempts in workers have really used
          required: [attempts, cpus, peak_mem_mib]
          properties:
            attempts: {type: integer}
            cpus: {type: number, description: Their average over the time that they ran}
            peak_mem_mib: {type: number}
            advice: {type: string, description: Set if it asks for far more than it uses}
        ran_because: {type: array, description: The tasks that were not in the cache by why; commonest first, items: {$ref: "#/components/schemas/Failure"}}
        unmatched_outputs: {type: object, description: "By pattern, the tasks in which it matched nothing", additionalProperties: {type: integer}}
        left_behind: {type: array, description: "By reason, what the patterns matched and could not be copied", items: {$ref: "#/components/schemas/LeftBehind"}}
        run_time: {$ref: "#/components/schemas/RunTime"}
        service: {$ref: "#/components/schemas/Service"}
        labels: {type: object, additionalProperties: {type: string}}
        secrets: {type: array, description: The names of those that its tasks get, items: {type: string}}
        submission: {$ref: "#/components/schemas/Step"}
    Counts:
      type: object
      required: [total, pending, running, succeeded, failed, cancelled]
      properties:
        total: {type: integer}
        pending: {type: integer}
        running: {type: integer}
        succeeded: {type: integer}
        failed: {type: integer}
        cancelled: {type: integer}
        skipped: {type: integer, description: Those of jobs whose when did not come about}
        saving: {type: integer, description: Those of the running whose outputs are on their way home}
        cached: {type: integer, description: Those of the succeeded whose results came from the cache}
    UserList:
      type: object
      required: [users, you]
      properties:
        users: {type: array, items: {$ref: "#/components/schemas/User"}}
        you: {type: string, description: The user who has asked}
    User:
      type: object
      required: [name, admin, jobs, schedules, quota, max_priority, in_use, share, cpu_hours, gpu_hours]
      properties:
        name: {type: string}
        admin: {type: boolean}
        revoked: {type: boolean, description: They have no token}
        removed: {type: boolean, description: "They have left, and are listed only while they own unfinished jobs or schedules"}
        jobs: {type: integer, description: Their unfinished jobs and services}
        schedules: {type: integer}
        unix_user: {type: string, description: "Who their tasks run as, if not the framework's user"}
        quota: {$ref: "#/components/schemas/Quota"}
        max_priority: {type: integer, description: The highest priority that counts against other users' work. An admin has no limit}
        in_use: {$ref: "#/components/schemas/Resources"}
        share: {type: number, description: "Their largest part of any resource of the cluster, from 0 to 1"}
        cpu_hours: {type: number, description: "The room that their tasks have taken, used or not"}
        gpu_hours: {type: number}
    Quota:
      type: object
      description: Caps on what a user runs at once, apart from preemptible work. What is left out has no cap
      properties:
        cpus: {type: number, minimum: 0}
        mem_mib: {type: number, minimum: 0}
        gpus: {type: number, minimum: 0}
    UserSettings:
      type: object
      description: What is left out stays as it is
      properties:
        admin: {type: boolean}
        unix_user: {type: string, description: Empty means the framework's user}
        max_priority: {type: integer, minimum: 0}
        quota: {$ref: "#/components/schemas/Quota"}
        lift: {type: array, description: The caps to remove, items: {type: string, enum: [cpus, mem_mib, gpus]}}
    NewToken:
      type: object
      required: [token]
      properties:
        token: {type: string}
    Resources:
      type: object
      required: [cpus, mem_mib, disk_mib, gpus]
      properties:
        cpus: {type: number}
        mem_mib: {type: number}
        disk_mib: {type: number}
        gpus: {type: number}
    Failure:
      type: object
      required: [cause, count, examples]
      properties:
        cause: {type: string}
        count: {type: integer}
        last_line: {type: string, description: The last line that each of them wrote}
        examples: {type: array, description: The indexes of the first few, items: {type: integer}}
    LeftBehind:
      type: object
      required: [reason, count, task, path]
      properties:
        reason: {type: string}
        count: {type: integer}
        task: {type: integer, description: The task of the first one}
        path: {type: string, description: The path of the first one}
    RunTime:
      type: object
      description: Seconds that the tasks which succeeded ran, within 5%. The maximum also covers attempts that failed or were killed
      required: [p50, p90, p99, max]
      properties:
        p50: {type: number}
        p90: {type: number}
        p99: {type: number}
        max: {type: number}
    Service:
      type: object
      required: [wanted, healthy, version, rollout, instances]
      properties:
        wanted: {type: integer}
        healthy: {type: integer}
        autoscale: {$ref: "#/components/schemas/Autoscale"}
        version: {type: integer}
        running_versions: {type: array, description: Those of the instances that are on an agent, items: {type: integer}}
        rollout: {type: string, enum: [done, running, stopped]}
        rollout_message: {type: string}
        stopped_by: {type: integer, description: The instance at which a rollout has stopped}
        warning: {type: string, description: Instances were given an address for discovery that is no longer the scheduler's}
        trouble: {type: string, description: Why an instance is down or keeps ending; absent once that is over}
        instances: {type: array, items: {$ref: "#/components/schemas/Instance"}}
    Autoscale:
      type: object
      required: [min, max, requests, idle, in_flight]
      properties:
        min: {type: integer}
        max: {type: integer}
        requests: {type: integer}
        idle: {$ref: "#/components/schemas/Duration"}
        models: {type: array, description: Those that a further instance would serve, items: {type: string}}
        in_flight: {type: number, description: "The mean of its requests over the last second, at all gateways"}
        held: {type: string, description: Why it needs another number of instances than its load calls for}
    Instance:
      type: object
      required: [index, version, health, restarts, running]
      properties:
        index: {type: integer}
        version: {type: integer}
        health: {type: string, enum: [pending, starting, healthy, unhealthy, crash-loop, unreachable, draining]}
        restarts: {type: integer}
        recent_restarts: {type: integer, description: Those of its kept attempts that ended unasked within the last hour}
        flapping: {type: boolean, description: "It keeps ending, though it may be healthy just now"}
        last_end: {$ref: "#/components/schemas/InstanceEnd"}
        running: {type: boolean}
        agent_id: {type: string}
        hostname: {type: string}
        addresses: {type: object, description: "host:port by port name", additionalProperties: {type: string}}
        check: {$ref: "#/components/schemas/HealthCheck"}
        warning: {type: string, description: "In the status of one job, if the instance seems to listen on the wrong address"}
        metrics: {$ref: "#/components/schemas/Metrics"}
        models: {$ref: "#/components/schemas/Models"}
    InstanceEnd:
      type: object
      description: The latest attempt that ended unasked
      required: [attempt, at, cause]
      properties:
        attempt: {type: integer}
        at: {type: string, format: date-time}
        cause: {type: string}
        last_line: {type: string}
    Rollback:
      type: object
      properties:
        version: {type: integer, minimum: 0, description: The default is the newest good one before the current}
    History:
      type: object
      required: [versions]
      properties:
        versions: {type: array, description: Newest first, items: {$ref: "#/components/schemas/Version"}}
        rollback_to: {type: integer, description: Where a rollback that names no version would go}
    Version:
      type: object
      required: [version, instances, outcome]
      properties:
        version: {type: integer}
        current: {type: boolean}
        instances: {type: integer, description: Those of it that are on an agent}
        submitted: {type: string, format: date-time}
        changes: {type: array, description: From the version that was current then, items: {$ref: "#/components/schemas/Change"}}
        restored: {type: string, format: date-time, description: When the service last went back to it}
        restarted: {type: string, format: date-time}
        outcome: {type: string, enum: [pending, good, stopped, abandoned, rolled-back]}
        message: {type: string, description: Why its rollout stopped}
    Change:
      type: object
      description: A key of a job file that differs. Long values are cut, and those that may be secret hidden
      required: [key]
      properties:
        key: {type: string, example: resources.mem}
        from: {type: string, description: Absent if the key is new}
        to: {type: string, description: Absent if the key is gone}
        note: {type: string}
    Plan:
      type: object
      required: [jobs]
      properties:
        jobs: {type: array, items: {$ref: "#/components/schemas/Step"}}
        schedules: {type: array, items: {$ref: "#/components/schemas/Step"}}
        routes: {type: array, items: {$ref: "#/components/schemas/Step"}}
    Step:
      type: object
      description: What a submission does to a job, a schedule or a route. A job has it only in the first answer to a submission
      required: [name, action]
      properties:
        name: {type: string}
        action: {type: string, enum: [none, create, update, roll-out]}
        version: {type: integer, description: That of a service afterwards}
        changes: {type: array, items: {$ref: "#/components/schemas/Change"}}
    ShownSpec:
      type: object
      required: [spec]
      properties:
        spec: {$ref: "#/components/schemas/Spec"}
        version: {type: integer, description: For a service}
        followers: {type: array, description: The jobs that fire with a schedule, items: {$ref: "#/components/schemas/Spec"}}
        items_left_out: {type: array, description: "The jobs that have no each, since their items take more than 2 MiB", items: {type: string}}
    TaskPage:
      type: object
      required: [tasks]
      properties:
        tasks: {type: array, items: {$ref: "#/components/schemas/Task"}}
        next: {type: integer, description: The from of the next page; absent on the last}
    Task:
      type: object
      required: [index, state, attempts]
      properties:
        index: {type: integer}
        item: {type: string}
        state: {$ref: "#/components/schemas/State"}
        attempts: {type: array, description: Oldest first, items: {$ref: "#/components/schemas/Attempt"}}
        message: {type: string, description: "Why it failed, or was cancelled for another task's sake"}
        cached: {type: boolean, description: Its results came from the cache}
        ran_because: {type: string, description: Why the cache did not have them}
    Attempt:
      type: object
      required: [number, mesos_id, agent_id, hostname, launched]
      properties:
        number: {type: integer}
        mesos_id: {type: string, description: Its task id in Mesos}
        agent_id: {type: string}
        hostname: {type: string}
        ports: {type: object, additionalProperties: {type: integer}}
        resources: {$ref: "#/components/schemas/Resources"}
        worker: {type: string, description: The Mesos task id of the worker that it ran in}
        cpu_seconds: {type: number, description: Known only in a worker}
        peak_mem_mib: {type: number, description: Known only in a worker}
        phase: {type: string, description: Until there is an outcome, enum: [queued, staging, starting, running, killing, unreachable, saving]}
        outcome: {type: string, enum: [succeeded, failed, invalid, dropped, lost, killed]}
        cause: {type: string}
        message: {type: string, description: Mesos's own words}
        exit_status: {type: integer}
        last_line: {type: string, description: "The last line that a failed attempt wrote, or why its inputs could not be fetched"}
        last_line_from: {type: string, enum: [stdout, stderr]}
        displaced_by: {type: string, description: "The job for whose sake it is, or was, killed"}
        launched: {type: string, format: date-time}
        started: {type: string, format: date-time}
        ended: {type: string, format: date-time}
    OutputList:
      type: object
      required: [outputs]
      properties:
        outputs: {type: array, description: The files that were saved, items: {$ref: "#/components/schemas/Output"}}
        folders: {type: array, description: "The folders, empty or not", items: {$ref: "#/components/schemas/Output"}}
        left_behind: {type: array, description: What matched and could not be copied, items: {$ref: "#/components/schemas/Output"}}
    Output:
      type: object
      required: [path, size]
      properties:
        path: {type: string}
        escaped_path: {type: string, description: "Only if the path is not UTF-8: its exact bytes, escaped as in a URL"}
        size: {type: integer, format: int64}
        executable: {type: boolean}
        private: {type: boolean, description: Other users may not read it}
        left_because: {type: string}
    Overview:
      type: object
      required: [framework, framework_id, master, connection, ready, wants_offers, jobs, tasks, agents, in_use, capacity]
      properties:
        framework: {type: string}
        framework_id: {type: string}
        master: {type: string, description: Empty on the embedded cluster}
        connection: {$ref: "#/components/schemas/Connection"}
        ready: {type: boolean}
        held: {type: string, description: Why a state that was restored or copied waits for an admin}
        peer: {$ref: "#/components/schemas/Peer"}
        short_of_room: {type: string, description: Set while new work is refused because the disk is nearly full}
        wants_offers: {type: boolean}
        jobs: {$ref: "#/components/schemas/Counts"}
        tasks: {$ref: "#/components/schemas/Counts"}
        agents: {type: integer, description: Those that are active}
        schedules: {type: integer}
        team: {type: boolean, description: There has been a user beside the first admin}
        agents_away: {type: integer, description: "Those that are drained, silent or lost"}
        agents_unmeasured: {type: integer, description: "Those that are active, but have made no offer since the scheduler started"}
        in_use_away: {$ref: "#/components/schemas/Resources"}
        workers: {type: integer}
        gateway: {type: string, description: The base URL of the inference gateway; absent if it is off}
        in_use: {$ref: "#/components/schemas/Resources"}
        capacity: {$ref: "#/components/schemas/Resources"}
    Peer:
      type: object
      description: The peer that was asked, and its group
      required: [address, leading, members]
      properties:
        address: {type: string}
        leading: {type: boolean}
        leader: {type: string}
        members: {type: array, items: {$ref: "#/components/schemas/Member"}}
    Member:
      type: object
      required: [address, id, state, votes, commits, behind]
      properties:
        address: {type: string}
        id: {type: string}
        state: {type: string, enum: [leading, standby, catching-up, silent]}
        votes: {type: boolean}
        commits: {type: integer, format: int64}
        behind: {type: integer, format: int64, description: How many more commits the leader has}
        last_heard: {type: string, format: date-time}
        release: {type: string}
        problem: {type: string, description: "Why it is silent, or which of its settings differs"}
    Takeover:
      type: object
      required: [held, connected, jobs, schedules]
      properties:
        held: {type: string}
        connected: {type: boolean, description: "Another scheduler has the framework, and would be evicted"}
        connected_url: {type: string}
        prunes: {type: string, description: The folder or bucket from which all would be deleted that the state does not have}
        unknown: {type: string, description: Why the master could not be asked}
        jobs: {type: array, items: {$ref: "#/components/schemas/TakeoverJob"}}
        schedules: {type: array, description: Those that would fire at once, items: {type: string}}
    TakeoverJob:
      type: object
      required: [id, name, kill, adopt, run_again, start]
      properties:
        id: {type: integer, format: int64, description: 0 for a job that is newer than the state}
        name: {type: string}
        kill: {type: integer}
        adopt: {type: integer}
        run_again: {type: integer}
        start: {type: integer}
    Connection:
      type: object
      required: [connected]
      properties:
        connected: {type: boolean}
        since: {type: string, format: date-time}
        leader: {type: string}
        version: {type: string}
        error: {type: string, description: Why there is no connection}
    AgentPage:
      type: object
      required: [agents, total]
      properties:
        agents: {type: array, items: {$ref: "#/components/schemas/Agent"}}
        total: {type: integer, description: The agents on all pages}
        counts: {type: object, description: The agents that the search finds in each state, additionalProperties: {type: integer}}
        next: {type: integer, description: The offset of the next page; absent on the last}
    AgentState: {type: string, enum: [active, drained, silent, lost]}
    AgentTask:
      type: object
      required: [job_id, job, index, resources, attempt]
      properties:
        job_id: {type: integer}
        job: {type: string}
        index: {type: integer}
        resources: {$ref: "#/components/schemas/Resources"}
        attempt: {$ref: "#/components/schemas/Attempt"}
    Offer:
      type: object
      required: [at, resources, ports, launched]
      properties:
        at: {type: string, format: date-time}
        resources: {$ref: "#/components/schemas/Resources"}
        ports: {type: integer}
        launched: {type: integer, description: The tasks that were launched on it}
    Agent:
      type: object
      required: [id, hostname, state, capacity, offered, offered_ports, in_use]
      properties:
        id: {type: string}
        hostname: {type: string}
        attributes: {type: object, additionalProperties: {type: string}}
        state: {$ref: "#/components/schemas/AgentState"}
        capacity: {$ref: "#/components/schemas/Resources"}
        running: {type: array, description: Our tasks there; not in lists, items: {$ref: "#/components/schemas/AgentTask"}}
        offers: {type: array, description: Its latest offers from the newest; not in lists, items: {$ref: "#/components/schemas/Offer"}}
        offered_at: {type: string, format: date-time}
        offered: {$ref: "#/components/schemas/Resources"}
        offered_ports: {type: integer}
        declined: {type: string, description: Why its last offer was not used}
        in_use: {$ref: "#/components/schemas/Resources"}
        tasks: {type: object, description: Running tasks by job name, additionalProperties: {type: integer}}
        workers: {type: integer}
        lost: {type: boolean}
        avoided_until: {type: string, format: date-time}
        maintenance: {type: string, format: date-time}
