openapi: 3.1.0
info:
  title: django-embedded-copilot
  version: '1'
  description: The manual is docs/http-api.md.
paths:
  /api/admin/copilot/learning:
    get:
      operationId: getLearning
      summary: Counts of what was learned.
      tags:
      - Operators
      parameters:
      - name: from
        in: query
        required: false
        schema:
          format: date
          type: string
      - name: to
        in: query
        required: false
        schema:
          format: date
          type: string
      - name: search
        in: query
        required: false
        schema:
          maxLength: 200
          pattern: ^[^\x00]*$
          type: string
      - name: page
        in: query
        required: false
        schema:
          default: 1
          maximum: 1000000
          minimum: 1
          type: integer
      - name: limit
        in: query
        required: false
        schema:
          default: 50
          maximum: 500
          minimum: 1
          type: integer
      - name: by
        in: query
        required: false
        schema:
          default: user
          enum:
          - user
          - model
          - context
          - key
          - day
          type: string
      - name: free
        in: query
        required: false
        schema:
          type: boolean
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Learning'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /api/admin/copilot/mcp-servers:
    get:
      operationId: listMcpServers
      summary: List the registered MCP servers.
      tags:
      - Operators
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/McpServers'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
    post:
      operationId: addMcpServer
      summary: Register an MCP server, and ask it for its tools.
      tags:
      - Operators
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '201':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/McpServer'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewMcpServer'
            example:
              name: Weather
              url: https://weather.example/mcp
      security:
      - token: []
  /api/admin/copilot/mcp-servers/{id}:
    get:
      operationId: getMcpServer
      summary: Read one MCP server.
      tags:
      - Operators
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/McpServer'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
    put:
      operationId: updateMcpServer
      summary: Change an MCP server.
      tags:
      - Operators
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/McpServer'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/McpServerChanges'
      security:
      - token: []
    delete:
      operationId: deleteMcpServer
      summary: Remove an MCP server.
      tags:
      - Operators
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '204':
          description: Done.
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /api/admin/copilot/mcp-servers/{id}/enabled:
    patch:
      operationId: enableMcpServer
      summary: Switch an MCP server on or off.
      tags:
      - Operators
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/McpServer'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Enabled'
      security:
      - token: []
  /api/admin/copilot/mcp-servers/{id}/test:
    post:
      operationId: testMcpServer
      summary: Ask an MCP server for its tools. `error` says why it did not answer.
      tags:
      - Operators
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TestedMcpServer'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /api/admin/copilot/overview:
    get:
      operationId: getOverview
      summary: The console's headline figures.
      tags:
      - Operators
      parameters:
      - name: from
        in: query
        required: false
        schema:
          format: date
          type: string
      - name: to
        in: query
        required: false
        schema:
          format: date
          type: string
      - name: search
        in: query
        required: false
        schema:
          maxLength: 200
          pattern: ^[^\x00]*$
          type: string
      - name: page
        in: query
        required: false
        schema:
          default: 1
          maximum: 1000000
          minimum: 1
          type: integer
      - name: limit
        in: query
        required: false
        schema:
          default: 50
          maximum: 500
          minimum: 1
          type: integer
      - name: by
        in: query
        required: false
        schema:
          default: user
          enum:
          - user
          - model
          - context
          - key
          - day
          type: string
      - name: free
        in: query
        required: false
        schema:
          type: boolean
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Overview'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /api/admin/copilot/provider-configs:
    get:
      operationId: listProviders
      summary: Users' providers.
      tags:
      - Operators
      parameters:
      - name: from
        in: query
        required: false
        schema:
          format: date
          type: string
      - name: to
        in: query
        required: false
        schema:
          format: date
          type: string
      - name: search
        in: query
        required: false
        schema:
          maxLength: 200
          pattern: ^[^\x00]*$
          type: string
      - name: page
        in: query
        required: false
        schema:
          default: 1
          maximum: 1000000
          minimum: 1
          type: integer
      - name: limit
        in: query
        required: false
        schema:
          default: 50
          maximum: 500
          minimum: 1
          type: integer
      - name: by
        in: query
        required: false
        schema:
          default: user
          enum:
          - user
          - model
          - context
          - key
          - day
          type: string
      - name: free
        in: query
        required: false
        schema:
          type: boolean
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ProviderPage'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /api/admin/copilot/rotation:
    get:
      operationId: getRotation
      summary: Failovers and cooldowns.
      tags:
      - Operators
      parameters:
      - name: from
        in: query
        required: false
        schema:
          format: date
          type: string
      - name: to
        in: query
        required: false
        schema:
          format: date
          type: string
      - name: search
        in: query
        required: false
        schema:
          maxLength: 200
          pattern: ^[^\x00]*$
          type: string
      - name: page
        in: query
        required: false
        schema:
          default: 1
          maximum: 1000000
          minimum: 1
          type: integer
      - name: limit
        in: query
        required: false
        schema:
          default: 50
          maximum: 500
          minimum: 1
          type: integer
      - name: by
        in: query
        required: false
        schema:
          default: user
          enum:
          - user
          - model
          - context
          - key
          - day
          type: string
      - name: free
        in: query
        required: false
        schema:
          type: boolean
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Rotation'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /api/admin/copilot/settings:
    get:
      operationId: getFreeLimit
      summary: The daily cap on free models.
      tags:
      - Operators
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FreeLimit'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
    put:
      operationId: setFreeLimit
      summary: Set the daily cap on free models.
      tags:
      - Operators
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FreeLimit'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CopilotSettings'
      security:
      - token: []
  /api/admin/copilot/usage:
    get:
      operationId: getUsage
      summary: Usage, grouped and in pages.
      tags:
      - Operators
      parameters:
      - name: from
        in: query
        required: false
        schema:
          format: date
          type: string
      - name: to
        in: query
        required: false
        schema:
          format: date
          type: string
      - name: search
        in: query
        required: false
        schema:
          maxLength: 200
          pattern: ^[^\x00]*$
          type: string
      - name: page
        in: query
        required: false
        schema:
          default: 1
          maximum: 1000000
          minimum: 1
          type: integer
      - name: limit
        in: query
        required: false
        schema:
          default: 50
          maximum: 500
          minimum: 1
          type: integer
      - name: by
        in: query
        required: false
        schema:
          default: user
          enum:
          - user
          - model
          - context
          - key
          - day
          type: string
      - name: free
        in: query
        required: false
        schema:
          type: boolean
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UsagePage'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /api/admin/copilot/verified:
    get:
      operationId: listVerifiedQuestions
      summary: List the verified questions that this operator could run.
      tags:
      - Operators
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/VerifiedList'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
    post:
      operationId: verifyQuestion
      summary: Verify a question. Its wording and its query's constants become visible
        to others.
      tags:
      - Operators
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '201':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SavedVerified'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewVerified'
            example:
              question: What is the answer?
              block:
                type: kpis
                title: The answer
                sql: SELECT 42 AS answer
      security:
      - token: []
  /api/admin/copilot/verified/{id}:
    patch:
      operationId: updateVerifiedQuestion
      summary: Change a verified question, or with an empty body verify it again.
      tags:
      - Operators
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SavedVerified'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/VerifiedChanges'
      security:
      - token: []
    delete:
      operationId: deleteVerifiedQuestion
      summary: Delete a verified question.
      tags:
      - Operators
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '204':
          description: Done.
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /api/admin/settings:
    get:
      operationId: getSettings
      summary: The site's switches.
      tags:
      - Operators
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SiteSettings'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
    put:
      operationId: setSettings
      summary: Change the switches that the body names.
      tags:
      - Operators
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SiteSettings'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SystemSettings'
      security:
      - token: []
  /api/app/ai/chat:
    post:
      operationId: callModel
      summary: 'On a gateway: one model call.'
      tags:
      - Gateway
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: 'Server-sent events. Each is `data: JSON` and a blank line,
            with the JSON as in `x-events`. Lines that begin with a colon keep a quiet
            stream alive.'
          content:
            text/event-stream:
              x-events:
                $ref: '#/components/schemas/GatewayEvent'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ModelCall'
            example:
              messages:
              - role: user
                text: Hello
      security:
      - token: []
  /api/app/ai/token:
    post:
      operationId: mintPass
      summary: 'On a gateway: a short-lived JWT.'
      tags:
      - Gateway
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ProjectPass'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /api/copilot:
    post:
      operationId: runAgUi
      summary: The same turn, as AG-UI 1.0. Closing the stream stops it.
      tags:
      - Chat
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: 'Server-sent events. Each is `data: JSON` and a blank line,
            with the JSON as in `x-events`. Lines that begin with a colon keep a quiet
            stream alive.'
          content:
            text/event-stream:
              x-events:
                $ref: '#/components/schemas/AgUiEvent'
          headers:
            X-Conversation-Id:
              schema:
                type: string
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AgUiRun'
            example:
              threadId: '2'
              runId: run-1
              messages:
              - id: m1
                role: user
                content: Hello
      security:
      - token: []
  /api/copilot/agent/default/connect:
    post:
      operationId: connectCopilotKitAgent
      summary: Replay a thread, and follow its running turn.
      tags:
      - Chat
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: 'Server-sent events. Each is `data: JSON` and a blank line,
            with the JSON as in `x-events`. Lines that begin with a colon keep a quiet
            stream alive.'
          content:
            text/event-stream:
              x-events:
                $ref: '#/components/schemas/AgUiEvent'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AgUiRun'
            example:
              threadId: '2'
              runId: run-1
              messages:
              - id: m1
                role: user
                content: Hello
      security:
      - token: []
  /api/copilot/agent/default/run:
    post:
      operationId: runCopilotKitAgent
      summary: The same turn for CopilotKit. It outlives its stream.
      tags:
      - Chat
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: 'Server-sent events. Each is `data: JSON` and a blank line,
            with the JSON as in `x-events`. Lines that begin with a colon keep a quiet
            stream alive.'
          content:
            text/event-stream:
              x-events:
                $ref: '#/components/schemas/AgUiEvent'
          headers:
            X-Conversation-Id:
              schema:
                type: string
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AgUiRun'
            example:
              threadId: '2'
              runId: run-1
              messages:
              - id: m1
                role: user
                content: Hello
      security:
      - token: []
  /api/copilot/agent/default/stop/{id}:
    post:
      operationId: stopCopilotKitAgent
      summary: Stop a thread's running turn. With a `runId`, only if it is that run's.
      tags:
      - Chat
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          examples:
          - '1'
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Stopped'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/StopRequest'
            example:
              runId: run-1
      security:
      - token: []
  /api/copilot/feedback:
    post:
      operationId: sendFeedback
      summary: Rate an answer, send its question to a reviewer, or report a decision.
      tags:
      - Account
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FeedbackResult'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Feedback'
            example:
              action: crm.close_deal
              outcome: approved
      security:
      - token: []
  /api/copilot/info:
    get:
      operationId: getCopilotKitInfo
      summary: What CopilotKit asks first of its runtime.
      tags:
      - Chat
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RuntimeInfo'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /api/copilot/memories:
    get:
      operationId: listMemories
      summary: The user's memories.
      tags:
      - Account
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Memories'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /api/copilot/memories/{id}:
    delete:
      operationId: deleteMemory
      summary: Forget one.
      tags:
      - Account
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '204':
          description: Done.
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /api/copilot/provider-config:
    get:
      operationId: getProvider
      summary: Who answers this user.
      tags:
      - Account
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ProviderConfig'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
    put:
      operationId: chooseProvider
      summary: Choose a provider.
      tags:
      - Account
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ProviderConfig'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Choice'
            example:
              provider: null
      security:
      - token: []
    delete:
      operationId: forgetProvider
      summary: Forget a provider's key.
      tags:
      - Account
      parameters:
      - name: provider
        in: query
        required: true
        schema:
          type: string
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ProviderConfig'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /api/copilot/usage:
    get:
      operationId: getOwnUsage
      summary: The user's usage and limits.
      tags:
      - Account
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/OwnUsage'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /api/readiness:
    get:
      operationId: getReadiness
      summary: Whether the site is ready; else 503.
      tags:
      - Operators
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Readiness'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security: []
  /embed/approve/{id}/:
    get:
      operationId: getApprovalPage
      summary: A card from an MCP client, as a page with a form.
      tags:
      - Pages
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          examples:
          - '1'
      responses:
        '200':
          description: Done.
          content:
            text/html: {}
        default:
          description: A redirect, or a refusal, which may be a page.
      security:
      - login: []
    post:
      operationId: submitApprovalPage
      summary: A card from an MCP client, as a page with a form.
      tags:
      - Pages
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          examples:
          - '1'
      responses:
        '200':
          description: Done.
          content:
            text/html: {}
        default:
          description: A redirect, or a refusal, which may be a page.
      security:
      - login: []
  /embed/chat/:
    get:
      operationId: getChatPage
      summary: The chat's frame.
      tags:
      - Pages
      responses:
        '200':
          description: Done.
          content:
            text/html: {}
        default:
          description: A redirect, or a refusal, which may be a page.
      security: []
  /embed/dashboards/:
    get:
      operationId: getDashboardsPage
      summary: The dashboards' frame.
      tags:
      - Pages
      responses:
        '200':
          description: Done.
          content:
            text/html: {}
        default:
          description: A redirect, or a refusal, which may be a page.
      security: []
  /embed/launcher.js:
    get:
      operationId: getLauncher
      summary: The one script that a page on another origin includes. It is the same
        for everyone.
      tags:
      - Pages
      responses:
        '200':
          description: Done.
          content:
            text/javascript: {}
        default:
          description: A redirect, or a refusal, which may be a page.
      security: []
  /embed/session:
    post:
      operationId: startSession
      summary: From a login to a token.
      tags:
      - Pages
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Session'
        default:
          description: A redirect, or a refusal, which may be a page.
      requestBody:
        required: false
        content:
          application/x-www-form-urlencoded:
            schema:
              $ref: '#/components/schemas/SessionForm'
      security:
      - login: []
  /embed/subscriptions/stop/{key}:
    get:
      operationId: getStopPage
      summary: A POST stops it for one recipient. A GET only asks, since scanners
        follow links.
      tags:
      - Pages
      parameters:
      - name: key
        in: path
        required: true
        schema:
          type: string
          examples:
          - '1'
      responses:
        '200':
          description: Done.
          content:
            text/html: {}
        default:
          description: 404 with a page, if the subscription has gone
      security: []
    post:
      operationId: stopByLink
      summary: A POST stops it for one recipient. A GET only asks, since scanners
        follow links.
      tags:
      - Pages
      parameters:
      - name: key
        in: path
        required: true
        schema:
          type: string
          examples:
          - '1'
      responses:
        '200':
          description: Done.
          content:
            text/html: {}
        default:
          description: 404 with a page, if the subscription has gone
      security: []
  /embed/v1/attachments:
    post:
      operationId: uploadImage
      summary: Store one image, or the tables of one CSV or XLSX file, sent as a multipart
        form.
      tags:
      - Chat
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Attachment'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/UploadForm'
      security:
      - token: []
  /embed/v1/attachments/{id}:
    get:
      operationId: getImage
      summary: One of the caller's own images, or as JSON what the upload of a file
        answered.
      tags:
      - Chat
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          examples:
          - '1'
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            image/*: {}
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/blocks/choices:
    post:
      operationId: findChoices
      summary: Search all of a list filter's choices by their labels.
      tags:
      - Tools and blocks
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Choices'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ChoicesBody'
            example:
              filter:
                name: n
                type: select
                sql: SELECT 42
              search: '4'
      security:
      - token: []
  /embed/v1/blocks/export:
    post:
      operationId: exportBlock
      summary: Run a spec's source again, for all of its rows, as CSV or XLSX.
      tags:
      - Tools and blocks
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            text/csv: {}
          headers:
            Content-Disposition:
              schema:
                type: string
            X-Truncated:
              schema:
                type: string
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ExportBody'
            example:
              block:
                type: kpis
                title: The answer
                sql: SELECT 42 AS answer
      security:
      - token: []
  /embed/v1/blocks/models:
    get:
      operationId: listModels
      summary: The models that the user can ask about.
      tags:
      - Tools and blocks
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Models'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/blocks/models/{name}:
    get:
      operationId: describeModel
      summary: One model's figures, and the fields that they can be grouped by.
      tags:
      - Tools and blocks
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
          examples:
          - '1'
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelCatalog'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/blocks/run:
    post:
      operationId: runBlock
      summary: Run a spec again.
      tags:
      - Tools and blocks
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/OneBlock'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RunBody'
            example:
              block:
                type: kpis
                title: The answer
                sql: SELECT 42 AS answer
      security:
      - token: []
  /embed/v1/blocks/run-all:
    post:
      operationId: runBlocks
      summary: Run several specs under the same filters. Each gives a block or an
        error of its own.
      tags:
      - Tools and blocks
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/BlockResults'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/BlocksBody'
            example:
              blocks:
              - type: kpis
                title: The answer
                sql: SELECT 42 AS answer
      security:
      - token: []
  /embed/v1/capabilities:
    get:
      operationId: getCapabilities
      summary: What this user can ask, and the starters that fit their page.
      tags:
      - Chat
      parameters:
      - name: url
        in: query
        required: false
        schema:
          maxLength: 4000
          type: string
      - name: model
        in: query
        required: false
        schema:
          maxLength: 200
          type: string
      - name: id
        in: query
        required: false
        schema:
          maxLength: 200
          type: string
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Capabilities'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/cards/{id}:
    get:
      operationId: getCard
      summary: A card as it now stands.
      tags:
      - Tools and blocks
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          examples:
          - '1'
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/OneCard'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/cards/{id}/rows:
    get:
      operationId: listCardRows
      summary: A page of a card's rows, with the invalid ones first.
      tags:
      - Tools and blocks
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          examples:
          - '1'
      - name: offset
        in: query
        required: false
        schema:
          minimum: 0
          type: integer
      - name: limit
        in: query
        required: false
        schema:
          default: 50
          maximum: 1000
          minimum: 1
          type: integer
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CardRows'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/cards/{id}/rows.csv:
    get:
      operationId: downloadCardRows
      summary: All of a card's rows, before and after.
      tags:
      - Tools and blocks
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          examples:
          - '1'
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            text/csv: {}
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/cards/{id}/summary:
    post:
      operationId: summarizeCard
      summary: What a card's summary would be without some of its rows.
      tags:
      - Tools and blocks
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          examples:
          - '1'
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/OneSummary'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SummaryBody'
            example:
              skip:
              - 0
      security:
      - token: []
  /embed/v1/cards/{id}/undo:
    post:
      operationId: undoCard
      summary: Propose the opposite of an applied card.
      tags:
      - Tools and blocks
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          examples:
          - '1'
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/OneCard'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          description: 409 if it cannot be undone, or no longer
      security:
      - token: []
  /embed/v1/chat:
    post:
      operationId: chat
      summary: Send a message, or decide on a card.
      tags:
      - Chat
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: 'Server-sent events. Each is `data: JSON` and a blank line,
            with the JSON as in `x-events`. Lines that begin with a colon keep a quiet
            stream alive.'
          content:
            text/event-stream:
              x-events:
                $ref: '#/components/schemas/Event'
          headers:
            X-Conversation-Id:
              schema:
                type: string
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ChatRequest'
            example:
              message: Who owes us most?
              conversationId: '1'
      security:
      - token: []
  /embed/v1/conversations:
    get:
      operationId: listConversations
      summary: List or search the user's conversations.
      tags:
      - Chat
      parameters:
      - name: q
        in: query
        required: false
        schema:
          maxLength: 200
          type: string
      - name: archived
        in: query
        required: false
        schema:
          type: boolean
      - name: cursor
        in: query
        required: false
        schema:
          type: string
      - name: limit
        in: query
        required: false
        schema:
          default: 30
          maximum: 100
          minimum: 1
          type: integer
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Conversations'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/conversations/{id}:
    get:
      operationId: getConversation
      summary: Read a conversation's latest turns, or those before a cursor.
      tags:
      - Chat
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          examples:
          - '1'
      - name: cursor
        in: query
        required: false
        schema:
          type: string
      - name: limit
        in: query
        required: false
        schema:
          default: 20
          maximum: 100
          minimum: 1
          type: integer
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Conversation'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
    patch:
      operationId: updateConversation
      summary: Rename or archive a conversation.
      tags:
      - Chat
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          examples:
          - '1'
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ConversationSummary'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ConversationChanges'
      security:
      - token: []
    delete:
      operationId: deleteConversation
      summary: Delete a conversation.
      tags:
      - Chat
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          examples:
          - '1'
      - $ref: '#/components/parameters/timeZone'
      responses:
        '204':
          description: Done.
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/conversations/{id}/events:
    get:
      operationId: rejoin
      summary: Rejoin the latest turn.
      tags:
      - Chat
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          examples:
          - '1'
      - name: after
        in: query
        required: false
        schema:
          minimum: 0
          type: integer
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: 'Server-sent events. Each is `data: JSON` and a blank line,
            with the JSON as in `x-events`. Lines that begin with a colon keep a quiet
            stream alive.'
          content:
            text/event-stream:
              x-events:
                $ref: '#/components/schemas/Event'
          headers:
            X-Conversation-Id:
              schema:
                type: string
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/conversations/{id}/stop:
    post:
      operationId: stop
      summary: Stop the running turn.
      tags:
      - Chat
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          examples:
          - '1'
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Stopped'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/dashboards:
    get:
      operationId: listDashboards
      summary: The user's dashboards and those shared with them, by title.
      tags:
      - Dashboards
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dashboards'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
    post:
      operationId: addDashboard
      summary: Create a dashboard.
      tags:
      - Dashboards
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dashboard'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewDashboard'
            example:
              title: Sales
      security:
      - token: []
  /embed/v1/dashboards/{id}:
    get:
      operationId: getDashboard
      summary: A dashboard's layout and filters.
      tags:
      - Dashboards
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dashboard'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
    patch:
      operationId: updateDashboard
      summary: Replace the title, the layout or the filters.
      tags:
      - Dashboards
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dashboard'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/DashboardChanges'
      security:
      - token: []
    delete:
      operationId: deleteDashboard
      summary: Delete a dashboard. Its widgets stay among the user's.
      tags:
      - Dashboards
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '204':
          description: Done.
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/dashboards/{id}/choices:
    get:
      operationId: findDashboardChoices
      summary: Search all of a list filter's choices by their labels.
      tags:
      - Dashboards
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - name: filter
        in: query
        required: true
        schema:
          description: The filter's name
          maxLength: 500
          type: string
      - name: search
        in: query
        required: false
        schema:
          maxLength: 500
          type: string
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Choices'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/dashboards/{id}/duplicate:
    post:
      operationId: duplicateDashboard
      summary: Copy a dashboard and its widgets, also one that is shared with the
        user.
      tags:
      - Dashboards
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dashboard'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Renaming'
      security:
      - token: []
  /embed/v1/dashboards/{id}/fields:
    get:
      operationId: listFilterFields
      summary: 'The fields that filters can name: those of the widgets'' models and
        of related ones.'
      tags:
      - Dashboards
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - name: widget
        in: query
        required: false
        schema:
          exclusiveMaximum: 9223372036854775808
          minimum: 0
          type: integer
          description: Give every path from this one widget's models
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FilterFields'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/dashboards/{id}/home:
    post:
      operationId: setHome
      summary: Make it the user's home dashboard.
      tags:
      - Dashboards
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dashboard'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
    delete:
      operationId: unsetHome
      summary: Stop it being the user's home dashboard.
      tags:
      - Dashboards
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '204':
          description: Done.
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/dashboards/{id}/render:
    get:
      operationId: renderDashboard
      summary: Run every widget as this user. Each gives a block or an error of its
        own.
      tags:
      - Dashboards
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - name: values
        in: query
        required: false
        schema:
          contentMediaType: application/json
          type: string
          description: 'JSON: each filter''s value by name'
      - name: stream
        in: query
        required: false
        schema:
          description: Send each widget and filter as an event, when ready
          type: boolean
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: 'Server-sent events. Each is `data: JSON` and a blank line,
            with the JSON as in `x-events`. Lines that begin with a colon keep a quiet
            stream alive.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Rendering'
            text/event-stream:
              x-events:
                $ref: '#/components/schemas/RenderEvent'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/dashboards/{id}/share:
    get:
      operationId: getShare
      summary: Who may view a dashboard of the user's.
      tags:
      - Dashboards
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Share'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
    put:
      operationId: share
      summary: Replace who may view it. They see its titles and queries, and their
        own figures.
      tags:
      - Dashboards
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Share'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Audience'
      security:
      - token: []
  /embed/v1/dashboards/{id}/widgets:
    post:
      operationId: pin
      summary: Save a spec as a widget, and put it in the dashboard's first free place.
      tags:
      - Dashboards
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Widget'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Spec'
            example:
              type: kpis
              title: The answer
              sql: SELECT 42 AS answer
      security:
      - token: []
  /embed/v1/favorites:
    get:
      operationId: listFavorites
      summary: The user's favourites, newest first.
      tags:
      - Dashboards
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Favorites'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
    post:
      operationId: addFavorite
      summary: Keep a block's spec. Its rows are dropped.
      tags:
      - Dashboards
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Favorite'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewFavorite'
            example:
              title: Mine
              block:
                type: kpis
                title: The answer
                sql: SELECT 42 AS answer
      security:
      - token: []
  /embed/v1/favorites/{id}:
    delete:
      operationId: deleteFavorite
      summary: Delete a favourite.
      tags:
      - Dashboards
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '204':
          description: Done.
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/favorites/{id}/allow-repeats:
    post:
      operationId: allowFavoriteRepeats
      summary: Confirm that a favourite's SQL is meant to add up rows that a join
        repeats.
      tags:
      - Dashboards
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Favorite'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/favorites/{id}/run:
    post:
      operationId: runFavorite
      summary: Run a favourite afresh, with no model. It answers in events, as a turn
        does.
      tags:
      - Dashboards
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: 'Server-sent events. Each is `data: JSON` and a blank line,
            with the JSON as in `x-events`. Lines that begin with a colon keep a quiet
            stream alive.'
          content:
            text/event-stream:
              x-events:
                $ref: '#/components/schemas/Event'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/features:
    get:
      operationId: listFeatures
      summary: What this user may do beyond asking, so that a page can hide the rest.
      tags:
      - Chat
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Features'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/share-targets:
    get:
      operationId: findShareTargets
      summary: The users and groups that the user may share with.
      tags:
      - Dashboards
      parameters:
      - name: q
        in: query
        required: false
        schema:
          maxLength: 100
          type: string
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FoundTargets'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/socket:
    get:
      operationId: openSocket
      summary: The chat over a WebSocket; see docs/http-api.md.
      tags:
      - Chat
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '101':
          description: Done.
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/subscriptions:
    get:
      operationId: listSubscriptions
      summary: The user's subscriptions and those addressed to them, newest first.
      tags:
      - Subscriptions
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Subscriptions'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
    post:
      operationId: subscribe
      summary: Have a dashboard or a widget mailed on a schedule, or when a condition
        turns true.
      tags:
      - Subscriptions
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SavedSubscription'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewSubscription'
            example:
              dashboardId: 1
              schedule:
                every: week
      security:
      - token: []
  /embed/v1/subscriptions/next:
    get:
      operationId: previewSchedule
      summary: When a schedule would next be due, in words, and what would keep its
        mail away.
      tags:
      - Subscriptions
      parameters:
      - name: schedule
        in: query
        required: true
        schema:
          contentMediaType: application/json
          type: string
      - name: zone
        in: query
        required: false
        schema:
          maxLength: 64
          type: string
          description: By default the caller's
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Next'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/subscriptions/{id}:
    patch:
      operationId: updateSubscription
      summary: Replace the given parts.
      tags:
      - Subscriptions
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SavedSubscription'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SubscriptionChanges'
      security:
      - token: []
    delete:
      operationId: deleteSubscription
      summary: End it for every recipient.
      tags:
      - Subscriptions
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '204':
          description: Done.
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/subscriptions/{id}/accept:
    post:
      operationId: acceptSubscription
      summary: Accept one that is addressed to the user, or start it again after a
        stop.
      tags:
      - Subscriptions
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SavedSubscription'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/subscriptions/{id}/send:
    post:
      operationId: sendSubscription
      summary: Send it now, to the caller alone.
      tags:
      - Subscriptions
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Sent'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/subscriptions/{id}/stop:
    post:
      operationId: stopSubscription
      summary: Stop it for the user alone.
      tags:
      - Subscriptions
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SavedSubscription'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/suggestions:
    post:
      operationId: suggest
      summary: Questions that the model wrote for this page, or else the starters.
      tags:
      - Chat
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Suggestions'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Context'
      security:
      - token: []
  /embed/v1/token:
    get:
      operationId: getPass
      summary: 'On a coding plan: a JWT for the gateway.'
      tags:
      - Gateway
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Pass'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/tool-call:
    post:
      operationId: callTool
      summary: Run a tool; a failure is a 200 too.
      tags:
      - Tools and blocks
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ToolOutcome'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ToolCallBody'
            example:
              name: query_db
              args:
                sql: SELECT 42
      security:
      - token: []
  /embed/v1/tools:
    get:
      operationId: listTools
      summary: The user's tools.
      tags:
      - Tools and blocks
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Tools'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/widgets:
    get:
      operationId: listWidgets
      summary: The user's widgets, newest first.
      tags:
      - Dashboards
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Widgets'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
    post:
      operationId: addWidget
      summary: Save a spec as a widget.
      tags:
      - Dashboards
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Widget'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Spec'
            example:
              type: kpis
              title: The answer
              sql: SELECT 42 AS answer
      security:
      - token: []
  /embed/v1/widgets/{id}:
    patch:
      operationId: updateWidget
      summary: Change some parts of a widget's spec, on every dashboard that shows
        it.
      tags:
      - Dashboards
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Widget'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Revision'
      security:
      - token: []
    delete:
      operationId: deleteWidget
      summary: Delete a widget, which also takes it off its dashboards.
      tags:
      - Dashboards
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '204':
          description: Done.
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/widgets/{id}/allow-repeats:
    post:
      operationId: allowWidgetRepeats
      summary: Confirm that a widget's SQL is meant to add up rows that a join repeats.
      tags:
      - Dashboards
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Widget'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /embed/v1/widgets/{id}/render:
    get:
      operationId: renderWidget
      summary: Run one of the user's widgets, or one on a dashboard that is shared
        with them.
      tags:
      - Dashboards
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: integer
          minimum: 0
          examples:
          - 1
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WidgetBlock'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security:
      - token: []
  /mcp:
    post:
      operationId: mcp
      summary: 'The MCP server: stateless Streamable HTTP.'
      tags:
      - Tools and blocks
      parameters:
      - $ref: '#/components/parameters/timeZone'
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/RpcMessage'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          description: 202 to a notification; else a JSON-RPC error or a refusal.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RpcMessage'
            example:
              jsonrpc: '2.0'
              id: 1
              method: tools/list
      security:
      - token: []
  /mcp/.well-known/oauth-protected-resource:
    get:
      operationId: getResourceMetadata
      summary: Which authorization server issues the MCP server's tokens.
      tags:
      - OAuth
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ResourceMetadata'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security: []
  /mcp/.well-known/openid-configuration:
    get:
      operationId: getAuthorizationServerMetadata
      summary: The authorization server's routes, and what they support.
      tags:
      - OAuth
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ServerMetadata'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          $ref: '#/components/responses/Refusal'
      security: []
  /mcp/oauth/authorize:
    get:
      operationId: getConsentPage
      summary: The page on which a user lets a client in.
      tags:
      - Pages
      responses:
        '200':
          description: Done.
          content:
            text/html: {}
        default:
          description: A redirect, or a refusal, which may be a page.
      security:
      - login: []
    post:
      operationId: submitConsentPage
      summary: The page on which a user lets a client in.
      tags:
      - Pages
      responses:
        '303':
          description: Done.
        default:
          description: A redirect, or a refusal, which may be a page.
      security:
      - login: []
  /mcp/oauth/connections:
    get:
      operationId: getConnectionsPage
      summary: The user's connected clients. Someone who is no longer let in can still
        end them.
      tags:
      - Pages
      responses:
        '200':
          description: Done.
          content:
            text/html: {}
        default:
          description: A redirect, or a refusal, which may be a page.
      security:
      - login: []
    post:
      operationId: submitConnectionsPage
      summary: The user's connected clients. Someone who is no longer let in can still
        end them.
      tags:
      - Pages
      responses:
        '302':
          description: Done.
        default:
          description: A redirect, or a refusal, which may be a page.
      security:
      - login: []
  /mcp/oauth/register:
    post:
      operationId: registerClient
      summary: Register a client that has no metadata document.
      tags:
      - OAuth
      responses:
        '201':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Registration'
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          description: An OAuth error, as `{error, error_description}`.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ClientMetadata'
            example:
              client_name: My app
              redirect_uris:
              - http://localhost/callback
      security: []
  /mcp/oauth/revoke:
    post:
      operationId: revokeConnection
      summary: End the connection that a token belongs to.
      tags:
      - OAuth
      responses:
        '200':
          description: Done.
          content:
            application/json: {}
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          description: An OAuth error, as `{error, error_description}`.
      requestBody:
        required: false
        content:
          application/x-www-form-urlencoded:
            schema:
              $ref: '#/components/schemas/RevocationForm'
      security: []
  /mcp/oauth/token:
    post:
      operationId: exchangeGrant
      summary: From a code or a refresh token to new tokens.
      tags:
      - OAuth
      responses:
        '200':
          description: Done.
          content:
            application/json: {}
        '404':
          $ref: '#/components/responses/NotFound'
        default:
          description: An OAuth error, as `{error, error_description}`.
      requestBody:
        required: false
        content:
          application/x-www-form-urlencoded:
            schema:
              $ref: '#/components/schemas/TokenForm'
      security: []
components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: A token of this site's, or a JWT of its identity provider's.
    login:
      type: apiKey
      in: cookie
      name: sessionid
      description: Django's session. A POST also needs its CSRF token.
  parameters:
    timeZone:
      name: timeZone
      in: query
      description: The user's, such as America/Sao_Paulo. By default the site's.
      schema:
        type: string
  responses:
    NotFound:
      description: Absent, or another user's.
      content:
        application/json:
          schema:
            $ref: '#/components/schemas/Error'
    Refusal:
      description: 400 bad input, 401 bad token, 403 not permitted, 409 a turn is
        running, 413 too large, 429 too frequent, 502 the gateway failed, 503 no model,
        maintenance or not ready.
      content:
        application/json:
          schema:
            $ref: '#/components/schemas/Error'
  schemas:
    ActionSignals:
      properties:
        approved:
          type: integer
        cancelled:
          type: integer
        total:
          type: integer
        action:
          type: string
      required:
      - approved
      - cancelled
      - total
      - action
      type: object
    AgUiEvent:
      additionalProperties: true
      description: An event of AG-UI 1.0. Cards are interrupts, and blocks are custom
        events.
      properties:
        type:
          type: string
      required:
      - type
      type: object
    AgUiMessage:
      properties:
        id:
          type: string
        role:
          type: string
        content: {}
      required:
      - id
      - role
      type: object
    AgUiRun:
      description: The `RunAgentInput` of AG-UI 1.0. The history is the server's,
        and not the client's.
      properties:
        threadId:
          type: string
        runId:
          type: string
        messages:
          items:
            $ref: '#/components/schemas/AgUiMessage'
          type: array
        tools:
          items:
            additionalProperties: true
            type: object
          type: array
        context:
          items:
            additionalProperties: true
            type: object
          type: array
        resume:
          items:
            additionalProperties: true
            type: object
          type: array
        forwardedProps: {}
      required:
      - threadId
      - runId
      - messages
      type: object
    Allowance:
      properties:
        used:
          anyOf:
          - type: integer
          - type: string
        limit:
          anyOf:
          - type: integer
          - type: string
        resetAt:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
      required:
      - used
      - limit
      - resetAt
      type: object
    Amounts:
      properties:
        name:
          type: string
        currency:
          type: string
        before: {}
        after: {}
      required:
      - currency
      type: object
    AssistantMessage:
      properties:
        text:
          type: string
        calls:
          items:
            $ref: '#/components/schemas/ToolCall'
          type: array
        replay:
          anyOf:
          - $ref: '#/components/schemas/Replay'
          - type: 'null'
        role:
          const: assistant
          default: assistant
          type: string
      type: object
    Attachment:
      description: An image has only its id.
      properties:
        id:
          type: string
        name:
          type: string
        tables:
          items:
            $ref: '#/components/schemas/Table'
          type: array
      required:
      - id
      type: object
    Audience:
      properties:
        users:
          items:
            anyOf:
            - type: integer
            - type: string
          maxItems: 500
          type: array
        groups:
          items:
            anyOf:
            - type: integer
            - type: string
          maxItems: 500
          type: array
      type: object
    BlockEvent:
      properties:
        type:
          const: block
          type: string
        data:
          discriminator:
            mapping:
              area: '#/components/schemas/DataBlock'
              bar: '#/components/schemas/DataBlock'
              callout: '#/components/schemas/CalloutBlock'
              confirm: '#/components/schemas/Card'
              dashboard: '#/components/schemas/DashboardBlock'
              detail: '#/components/schemas/DataBlock'
              donut: '#/components/schemas/DataBlock'
              funnel: '#/components/schemas/DataBlock'
              gauge: '#/components/schemas/DataBlock'
              heatmap: '#/components/schemas/DataBlock'
              kpis: '#/components/schemas/DataBlock'
              line: '#/components/schemas/DataBlock'
              list: '#/components/schemas/DataBlock'
              progress: '#/components/schemas/DataBlock'
              scatter: '#/components/schemas/DataBlock'
              table: '#/components/schemas/DataBlock'
              timeline: '#/components/schemas/DataBlock'
            propertyName: type
          oneOf:
          - $ref: '#/components/schemas/DataBlock'
          - $ref: '#/components/schemas/CalloutBlock'
          - $ref: '#/components/schemas/DashboardBlock'
          - $ref: '#/components/schemas/Card'
        seq:
          type: integer
      required:
      - type
      - data
      - seq
      type: object
    BlockOrError:
      properties:
        block:
          $ref: '#/components/schemas/DataBlock'
        error:
          type: string
        message:
          type: string
      type: object
    BlockResults:
      properties:
        results:
          items:
            $ref: '#/components/schemas/BlockOrError'
          type: array
      required:
      - results
      type: object
    BlocksBody:
      properties:
        filters:
          items:
            $ref: '#/components/schemas/Filter'
          maxItems: 8
          type: array
        values:
          additionalProperties:
            anyOf:
            - maxLength: 500
              type: string
            - type: boolean
            - type: integer
            - type: number
            - $ref: '#/components/schemas/DateRange'
            - type: 'null'
          maxProperties: 8
          type: object
        blocks:
          items:
            $ref: '#/components/schemas/Spec'
          maxItems: 12
          type: array
      required:
      - blocks
      type: object
    Budget:
      properties:
        used:
          anyOf:
          - type: integer
          - type: string
        limit:
          anyOf:
          - type: integer
          - type: string
        resetAt:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
        period:
          type: string
        metric:
          type: string
        action:
          type: string
        pooled:
          type: boolean
        isDefault:
          type: boolean
        percent:
          type: number
        label:
          type: string
        text:
          type: string
        who:
          type: string
      required:
      - used
      - limit
      - resetAt
      - period
      - metric
      - action
      - pooled
      - isDefault
      - percent
      - label
      - text
      - who
      type: object
    Budgets:
      properties:
        defaults:
          anyOf:
          - $ref: '#/components/schemas/DefaultBudgets'
          - type: 'null'
        shared:
          items:
            $ref: '#/components/schemas/Budget'
          type: array
        spentByUsers:
          items:
            $ref: '#/components/schemas/Budget'
          type: array
      required:
      - defaults
      - shared
      - spentByUsers
      type: object
    CalloutBlock:
      properties:
        id:
          type: string
        type:
          const: callout
          type: string
        tone:
          type: string
        title:
          type: string
        text:
          type: string
      required:
      - id
      - type
      - tone
      - title
      - text
      type: object
    Capabilities:
      properties:
        notice:
          anyOf:
          - type: string
          - type: 'null'
        images:
          $ref: '#/components/schemas/ImageLimits'
        canSuggest:
          type: boolean
        name:
          type: string
        owner:
          type: string
        page:
          anyOf:
          - type: string
          - type: 'null'
        starters:
          items:
            $ref: '#/components/schemas/Chip'
          type: array
        sections:
          items:
            $ref: '#/components/schemas/Section'
          type: array
        mcpServersUrl:
          anyOf:
          - type: string
          - type: 'null'
        connectedAppsUrl:
          anyOf:
          - type: string
          - type: 'null'
        fixed:
          items:
            type: string
          type: array
      required:
      - notice
      - images
      - canSuggest
      - name
      - owner
      - page
      - starters
      - sections
      - mcpServersUrl
      - connectedAppsUrl
      - fixed
      type: object
    Card:
      description: A proposed write. Answer it with `confirm` on the chat's route.
      properties:
        tool:
          type: string
        title:
          type: string
        danger:
          type: boolean
        fields:
          items:
            $ref: '#/components/schemas/CardField'
          type: array
        effects:
          items:
            type: string
          type: array
        id:
          type: string
        type:
          const: confirm
          type: string
        status:
          enum:
          - pending
          - running
          - applied
          - rejected
          - expired
          - stale
          - failed
          - unknown
          type: string
        expiresAt:
          format: date-time
          type: string
        items:
          items:
            $ref: '#/components/schemas/CardItem'
          type: array
        summary:
          $ref: '#/components/schemas/CardSummary'
        unchanged:
          description: How many rows were left out
          type: integer
        undoHours:
          description: 0 if it cannot be undone
          type: number
        undoUntil:
          format: date-time
          type: string
        undoes:
          description: The card that this one undoes
          type: string
        undoCard:
          description: The latest card that undoes this one
          type: string
      required:
      - tool
      - title
      - danger
      - fields
      - effects
      - id
      - type
      - status
      - expiresAt
      type: object
    CardChoice:
      properties:
        value: {}
        label: {}
      required:
      - value
      - label
      type: object
    CardField:
      properties:
        k:
          type: string
        v: {}
        label:
          type: string
        type:
          type: string
        editable:
          type: boolean
        before: {}
        isMasked:
          type: boolean
        currencyField:
          anyOf:
          - type: string
          - type: 'null'
        choices:
          items:
            $ref: '#/components/schemas/CardChoice'
          type: array
      required:
      - k
      - v
      - label
      - type
      - editable
      type: object
    CardItem:
      description: One row of a card's table.
      properties:
        tool:
          type: string
        title:
          type: string
        danger:
          type: boolean
        fields:
          items:
            $ref: '#/components/schemas/CardField'
          type: array
        effects:
          items:
            type: string
          type: array
        row:
          description: Its number, for `skip`
          type: integer
        name:
          type: string
        action:
          enum:
          - create
          - update
          - delete
          type: string
        amounts:
          description: The fields that add up
          items:
            type: string
          type: array
        cascades:
          additionalProperties:
            items:
              type: string
            type: array
          type: object
        problem:
          description: Why it cannot be written
          type: string
        isLeftAlone:
          type: boolean
      required:
      - tool
      - title
      - danger
      - fields
      - effects
      type: object
    CardProgress:
      properties:
        id:
          type: string
        done:
          type: integer
        total:
          type: integer
      required:
      - id
      - done
      - total
      type: object
    CardRows:
      properties:
        total:
          type: integer
        rows:
          items:
            $ref: '#/components/schemas/CardItem'
          type: array
      required:
      - total
      - rows
      type: object
    CardSummary:
      description: Its figures cover the `count` rows that are valid and ticked.
      properties:
        total:
          type: integer
        count:
          type: integer
        invalid:
          items:
            type: integer
          type: array
        skipped:
          items:
            type: integer
          type: array
        fields:
          items:
            $ref: '#/components/schemas/FieldSummary'
          type: array
        withEffects:
          type: integer
        alsoDeletes:
          items:
            $ref: '#/components/schemas/Cascade'
          type: array
      required:
      - total
      - count
      - invalid
      - skipped
      - fields
      - withEffects
      - alsoDeletes
      type: object
    Cascade:
      properties:
        label:
          type: string
        count:
          type: integer
      required:
      - label
      - count
      type: object
    Cell:
      description: A widget's place. By default its size suits its type, and it takes
        the first free place.
      properties:
        widgetId:
          exclusiveMaximum: 9223372036854775808
          minimum: 0
          type: integer
        x:
          anyOf:
          - exclusiveMaximum: 12
            minimum: 0
            type: integer
          - type: 'null'
        y:
          anyOf:
          - maximum: 1000
            minimum: 0
            type: integer
          - type: 'null'
        w:
          anyOf:
          - maximum: 12
            minimum: 1
            type: integer
          - type: 'null'
        h:
          anyOf:
          - maximum: 24
            minimum: 1
            type: integer
          - type: 'null'
      required:
      - widgetId
      type: object
    ChatRequest:
      properties:
        message:
          anyOf:
          - type: string
          - type: 'null'
        confirm:
          anyOf:
          - $ref: '#/components/schemas/Confirm'
          - type: 'null'
        conversationId:
          anyOf:
          - maxLength: 64
            pattern: ^[A-Za-z0-9_-][A-Za-z0-9_.:@~-]*$
            type: string
          - type: 'null'
        requestId:
          anyOf:
          - maxLength: 128
            type: string
          - type: 'null'
        retry:
          description: The message repeats the last one, for another answer
          type: boolean
        context:
          anyOf:
          - $ref: '#/components/schemas/Context'
          - type: 'null'
        attachments:
          anyOf:
          - items:
              maxLength: 64
              type: string
            type: array
          - type: 'null'
      type: object
    Chip:
      properties:
        label:
          type: string
        prompt:
          type: string
      required:
      - label
      - prompt
      type: object
    Choice:
      description: A field that is left out keeps what is saved for the provider.
      properties:
        provider:
          anyOf:
          - maxLength: 2000
            type: string
          - type: 'null'
        model:
          anyOf:
          - maxLength: 2000
            type: string
          - type: 'null'
        baseUrl:
          anyOf:
          - maxLength: 2000
            type: string
          - type: 'null'
        apiKey:
          anyOf:
          - format: password
            type: string
            writeOnly: true
          - type: 'null'
        consent:
          anyOf:
          - type: boolean
          - type: 'null'
        select:
          default: true
          description: If false, the provider that is in use stays so
          type: boolean
      required:
      - provider
      type: object
    Choices:
      properties:
        choices:
          items:
            $ref: '#/components/schemas/Option'
          type: array
        truncated:
          type: boolean
      required:
      - choices
      - truncated
      type: object
    ChoicesBody:
      properties:
        filter:
          $ref: '#/components/schemas/Filter'
        search:
          maxLength: 500
          type: string
      required:
      - filter
      type: object
    ClientMetadata:
      description: What is read of RFC 7591's client metadata. Anything else in it
        is ignored.
      properties:
        client_id:
          anyOf:
          - type: string
          - type: 'null'
        client_name:
          anyOf:
          - type: string
          - type: 'null'
        redirect_uris:
          items:
            maxLength: 500
            type: string
          maxItems: 10
          minItems: 1
          type: array
      required:
      - redirect_uris
      type: object
    Condition:
      additionalProperties: false
      properties:
        op:
          enum:
          - gt
          - lt
          - rows
          type: string
        column:
          anyOf:
          - maxLength: 500
            type: string
          - type: 'null'
        value:
          anyOf:
          - type: string
          - type: 'null'
          description: A duration is in seconds
      required:
      - op
      type: object
    Confirm:
      properties:
        id:
          maxLength: 64
          type: string
        approved:
          type: boolean
        values:
          anyOf:
          - additionalProperties: true
            type: object
          - type: 'null'
        skip:
          description: The numbers of the rows that are unticked
          items:
            type: integer
          type: array
      required:
      - id
      - approved
      type: object
    ConfirmProgressEvent:
      properties:
        type:
          const: confirm_progress
          type: string
        data:
          $ref: '#/components/schemas/CardProgress'
        seq:
          type: integer
      required:
      - type
      - data
      - seq
      type: object
    ConfirmResult:
      properties:
        id:
          type: string
        ok:
          type: boolean
        status:
          enum:
          - pending
          - running
          - applied
          - rejected
          - expired
          - stale
          - failed
          - unknown
          type: string
        message:
          type: string
        errors:
          additionalProperties:
            items:
              type: string
            type: array
          type: object
        row:
          description: The row that the message is about
          type: integer
      required:
      - id
      - ok
      - status
      - message
      type: object
    ConfirmResultEvent:
      properties:
        type:
          const: confirm_result
          type: string
        data:
          $ref: '#/components/schemas/ConfirmResult'
        seq:
          type: integer
      required:
      - type
      - data
      - seq
      type: object
    Context:
      properties:
        timeZone:
          anyOf:
          - type: string
          - type: 'null'
        language:
          anyOf:
          - maxLength: 35
            type: string
          - type: 'null'
        url:
          anyOf:
          - maxLength: 4000
            type: string
          - type: 'null'
        record:
          anyOf:
          - $ref: '#/components/schemas/Record'
          - type: 'null'
      type: object
    Conversation:
      properties:
        id:
          type: string
        title:
          type: string
        archived:
          type: boolean
        updatedAt:
          format: date-time
          type: string
        transcript:
          items:
            $ref: '#/components/schemas/Turn'
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          description: The `cursor` of the turns before these
      required:
      - id
      - title
      - archived
      - updatedAt
      - transcript
      - next
      type: object
    ConversationChanges:
      properties:
        title:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
        archived:
          anyOf:
          - type: boolean
          - type: 'null'
      type: object
    ConversationSummary:
      properties:
        id:
          type: string
        title:
          type: string
        archived:
          type: boolean
        updatedAt:
          format: date-time
          type: string
      required:
      - id
      - title
      - archived
      - updatedAt
      type: object
    Conversations:
      properties:
        conversations:
          items:
            $ref: '#/components/schemas/ConversationSummary'
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          description: The `cursor` of the next page
      required:
      - conversations
      - next
      type: object
    Cooldown:
      properties:
        model:
          type: string
        reason:
          type: string
        until:
          format: date-time
          type: string
      required:
      - model
      - reason
      - until
      type: object
    CopilotSettings:
      additionalProperties: false
      properties:
        copilotFreeDailyLimit:
          anyOf:
          - exclusiveMaximum: 2147483648
            minimum: 0
            type: integer
          - type: 'null'
      type: object
    Dashboard:
      properties:
        id:
          type: integer
        version:
          type: integer
        title:
          type: string
        layout:
          items:
            $ref: '#/components/schemas/Placement'
          type: array
        widgets:
          items:
            $ref: '#/components/schemas/Widget'
          type: array
        filters:
          items:
            $ref: '#/components/schemas/Filter'
          type: array
        isHome:
          type: boolean
        canEdit:
          type: boolean
        isShared:
          type: boolean
        owner:
          anyOf:
          - type: string
          - type: 'null'
      required:
      - id
      - version
      - title
      - layout
      - widgets
      - filters
      - isHome
      - canEdit
      - isShared
      - owner
      type: object
    DashboardBlock:
      properties:
        id:
          type: string
        type:
          const: dashboard
          type: string
        title:
          type: string
        blocks:
          items:
            anyOf:
            - $ref: '#/components/schemas/DataBlock'
            - $ref: '#/components/schemas/CalloutBlock'
          type: array
        filters:
          items:
            $ref: '#/components/schemas/OfferedFilter'
          type: array
      required:
      - id
      - type
      - title
      - blocks
      - filters
      type: object
    DashboardChanges:
      properties:
        title:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
        layout:
          anyOf:
          - items:
              $ref: '#/components/schemas/Cell'
            type: array
          - type: 'null'
        filters:
          anyOf:
          - items:
              $ref: '#/components/schemas/Filter'
            maxItems: 8
            type: array
          - type: 'null'
        version:
          anyOf:
          - type: integer
          - type: 'null'
          description: The one that was changed; an old one gets a 409
      type: object
    Dashboards:
      properties:
        dashboards:
          items:
            $ref: '#/components/schemas/Dashboard'
          type: array
      required:
      - dashboards
      type: object
    DataBlock:
      description: A spec, and the rows that it gave this user. Decimals and very
        large integers are strings.
      properties:
        id:
          type: string
        version:
          type: integer
        type:
          enum:
          - kpis
          - table
          - list
          - detail
          - gauge
          - funnel
          - timeline
          - progress
          - heatmap
          - scatter
          - bar
          - line
          - area
          - donut
          type: string
        title:
          type: string
        source:
          $ref: '#/components/schemas/Source'
        map:
          $ref: '#/components/schemas/Map'
        style:
          $ref: '#/components/schemas/Style'
        columns:
          items:
            type: string
          type: array
        types:
          items:
            enum:
            - text
            - integer
            - decimal
            - float
            - boolean
            - date
            - datetime
            - duration
            - json
            type: string
          type: array
        rows:
          items:
            items: {}
            type: array
          type: array
        truncated:
          type: boolean
        total:
          anyOf:
          - type: integer
          - type: 'null'
        reading:
          type: string
        metrics:
          additionalProperties: true
          type: object
        ran:
          additionalProperties: true
          type: object
        keys:
          items: {}
          type: array
        totals:
          additionalProperties: true
          type: object
        notes:
          items:
            type: string
          type: array
        notAdded:
          type: string
        isDrilled:
          type: boolean
        hints:
          additionalProperties: true
          type: object
        alternatives:
          items: {}
          type: array
        filteredBy:
          items:
            type: string
          type: array
        filteredOn:
          additionalProperties:
            type: string
          type: object
        conditions:
          items: {}
          type: array
        verified:
          type: boolean
        verifiedBy:
          type: string
        verifiedAt:
          type: string
      required:
      - id
      - version
      - type
      - title
      - source
      - map
      - style
      - columns
      - types
      - rows
      - truncated
      type: object
    DateRange:
      additionalProperties: false
      properties:
        start:
          anyOf:
          - format: date
            type: string
          - type: 'null'
        end:
          anyOf:
          - format: date
            type: string
          - type: 'null'
      type: object
    DefaultBudgets:
      properties:
        staff:
          type: integer
        nonStaff:
          type: integer
        nonStaffTogether:
          type: integer
      required:
      - staff
      - nonStaff
      - nonStaffTogether
      type: object
    DefaultProvider:
      properties:
        provider:
          type: string
        label:
          type: string
        model:
          type: string
      required:
      - provider
      - label
      - model
      type: object
    Drill:
      additionalProperties: false
      description: One cell of a result. The group is an item of its `keys`, or empty
        for the total.
      properties:
        group:
          anyOf:
          - items:
              anyOf:
              - type: string
              - type: integer
              - type: number
              - type: boolean
              - type: 'null'
            type: array
          - const: other
            type: string
        measure:
          maxLength: 200
          minLength: 1
          type: string
      required:
      - group
      - measure
      type: object
    Enabled:
      properties:
        enabled:
          type: boolean
      required:
      - enabled
      type: object
    Ending:
      properties:
        turnId:
          type: string
        follow:
          items:
            $ref: '#/components/schemas/Chip'
          type: array
      required:
      - turnId
      type: object
    Error:
      properties:
        error:
          description: A code, such as `not_found`
          type: string
        message:
          description: For people, in the user's language
          type: string
        retryAfter:
          description: In seconds
          type: integer
      required:
      - error
      - message
      type: object
    ErrorEvent:
      properties:
        type:
          const: error
          type: string
        data:
          $ref: '#/components/schemas/Notice'
        seq:
          type: integer
      required:
      - type
      - data
      - seq
      type: object
    Event:
      description: One frame of a turn. `seq` rises through the whole conversation.
      discriminator:
        mapping:
          block: '#/components/schemas/BlockEvent'
          confirm_progress: '#/components/schemas/ConfirmProgressEvent'
          confirm_result: '#/components/schemas/ConfirmResultEvent'
          error: '#/components/schemas/ErrorEvent'
          message_end: '#/components/schemas/MessageEndEvent'
          text_delta: '#/components/schemas/TextDeltaEvent'
          tool_use_end: '#/components/schemas/ToolUseEndEvent'
          tool_use_start: '#/components/schemas/ToolUseStartEvent'
          usage: '#/components/schemas/UsageEvent'
          warning: '#/components/schemas/WarningEvent'
        propertyName: type
      oneOf:
      - $ref: '#/components/schemas/TextDeltaEvent'
      - $ref: '#/components/schemas/ToolUseStartEvent'
      - $ref: '#/components/schemas/ToolUseEndEvent'
      - $ref: '#/components/schemas/BlockEvent'
      - $ref: '#/components/schemas/ConfirmProgressEvent'
      - $ref: '#/components/schemas/ConfirmResultEvent'
      - $ref: '#/components/schemas/UsageEvent'
      - $ref: '#/components/schemas/WarningEvent'
      - $ref: '#/components/schemas/ErrorEvent'
      - $ref: '#/components/schemas/MessageEndEvent'
    ExportBody:
      properties:
        filters:
          items:
            $ref: '#/components/schemas/Filter'
          maxItems: 8
          type: array
        values:
          additionalProperties:
            anyOf:
            - maxLength: 500
              type: string
            - type: boolean
            - type: integer
            - type: number
            - $ref: '#/components/schemas/DateRange'
            - type: 'null'
          maxProperties: 8
          type: object
        block:
          $ref: '#/components/schemas/Spec'
        format:
          default: csv
          enum:
          - csv
          - xlsx
          type: string
      required:
      - block
      type: object
    Failover:
      properties:
        at:
          format: date-time
          type: string
        fromModel:
          type: string
        toModel:
          type: string
        reason:
          type: string
        status:
          anyOf:
          - type: integer
          - type: 'null'
      required:
      - at
      - fromModel
      - toModel
      - reason
      - status
      type: object
    Favorite:
      properties:
        id:
          type: integer
        title:
          type: string
        type:
          enum:
          - kpis
          - table
          - list
          - detail
          - gauge
          - funnel
          - timeline
          - progress
          - heatmap
          - scatter
          - bar
          - line
          - area
          - donut
          type: string
        note:
          type: string
        block:
          $ref: '#/components/schemas/Spec'
      required:
      - id
      - title
      - type
      - note
      - block
      type: object
    Favorites:
      properties:
        favorites:
          items:
            $ref: '#/components/schemas/Favorite'
          type: array
      required:
      - favorites
      type: object
    Feature:
      description: Each value is the codename of the permission that grants it, and
        its name in a tool rule.
      enum:
      - write_sql
      - see_queries
      - own_dashboards
      - share_dashboards
      - subscribe
      - attach_files
      - use_memory
      - choose_provider
      type: string
    Features:
      properties:
        features:
          items:
            $ref: '#/components/schemas/Feature'
          type: array
      required:
      - features
      type: object
    Feedback:
      properties:
        turnId:
          anyOf:
          - format: uuid
            type: string
          - type: 'null'
        rating:
          anyOf:
          - enum:
            - up
            - down
            type: string
          - type: 'null'
        comment:
          anyOf:
          - maxLength: 1000
            type: string
          - type: 'null'
        review:
          anyOf:
          - type: boolean
          - type: 'null'
          description: The user's consent to a review of the question; false withdraws
            it
        action:
          anyOf:
          - maxLength: 100
            pattern: ^[A-Za-z][A-Za-z0-9_.:-]*$
            type: string
          - type: 'null'
        outcome:
          anyOf:
          - enum:
            - approved
            - cancelled
            - rejected
            type: string
          - type: 'null'
      type: object
    FeedbackResult:
      properties:
        ok:
          type: boolean
        review:
          anyOf:
          - $ref: '#/components/schemas/Review'
          - type: 'null'
      required:
      - ok
      type: object
    FieldSummary:
      properties:
        tool:
          type: string
        k:
          type: string
        label:
          type: string
        type:
          type: string
        changed:
          type: integer
        emptied:
          type: integer
        totals:
          items:
            $ref: '#/components/schemas/Amounts'
          type: array
        largest:
          items:
            $ref: '#/components/schemas/Amounts'
          type: array
      required:
      - tool
      - k
      - label
      - type
      - changed
      - emptied
      - totals
      - largest
      type: object
    Filter:
      additionalProperties: false
      properties:
        name:
          maxLength: 40
          pattern: ^[A-Za-z][A-Za-z0-9_]*$
          type: string
        type:
          enum:
          - select
          - search
          - date_range
          type: string
        label:
          maxLength: 200
          type: string
        field:
          anyOf:
          - maxLength: 300
            pattern: ^[^.]+(\.[^.]+){2,}$
            type: string
          - type: 'null'
        column:
          anyOf:
          - maxLength: 500
            type: string
          - type: 'null'
        widgetFields:
          anyOf:
          - additionalProperties:
              maxLength: 300
              pattern: ^[^.]+(\.[^.]+){2,}$
              type: string
            maxProperties: 100
            type: object
          - type: 'null'
        source:
          anyOf:
          - $ref: '#/components/schemas/Source'
          - type: 'null'
        default:
          anyOf:
          - maxLength: 500
            type: string
          - type: boolean
          - type: integer
          - type: number
          - $ref: '#/components/schemas/DateRange'
          - type: 'null'
        sql:
          description: Short for a `source` that is `query_db`
          type: string
        params:
          type: object
        query:
          description: Short for one that is `query_metrics`
          type: object
      required:
      - name
      - type
      type: object
    FilterEvent:
      properties:
        type:
          const: filter
          type: string
        data:
          $ref: '#/components/schemas/OfferedFilter'
        seq:
          type: integer
      required:
      - type
      - data
      - seq
      type: object
    FilterField:
      properties:
        field:
          type: string
        target:
          type: string
        group:
          type: string
        label:
          type: string
        kind:
          type: string
        types:
          items:
            type: string
          type: array
      required:
      - field
      - target
      - group
      - label
      - kind
      - types
      type: object
    FilterFields:
      properties:
        fields:
          items:
            $ref: '#/components/schemas/FilterField'
          type: array
      required:
      - fields
      type: object
    FoundTargets:
      properties:
        users:
          items:
            $ref: '#/components/schemas/Target'
          type: array
        groups:
          items:
            $ref: '#/components/schemas/Target'
          type: array
        truncated:
          type: boolean
      required:
      - users
      - groups
      - truncated
      type: object
    FreeLimit:
      properties:
        copilotFreeDailyLimit:
          description: 0 is unlimited
          type: integer
      required:
      - copilotFreeDailyLimit
      type: object
    GatewayEvent:
      description: One frame of a model call. The last is `completion` or `error`.
        See docs/gateway.md.
      properties:
        type:
          enum:
          - text_delta
          - usage
          - warning
          - error
          - completion
          type: string
        data:
          additionalProperties: true
          type: object
      required:
      - type
      - data
      type: object
    GroupingField:
      properties:
        name:
          type: string
        label:
          type: string
        section:
          type: string
        type:
          type: string
        choices:
          items: {}
          type: array
      required:
      - name
      - label
      type: object
    Headline:
      properties:
        calls:
          type: integer
        errors:
          type: integer
        promptTokens:
          type: integer
        completionTokens:
          type: integer
        cacheReadTokens:
          type: integer
        cacheWriteTokens:
          type: integer
        totalTokens:
          type: integer
        cost:
          anyOf:
          - type: string
          - type: 'null'
          description: In US dollars; null if it is not known
        estimatedCalls:
          type: integer
        unpricedCalls:
          type: integer
        meanLatencyMs:
          anyOf:
          - type: number
          - type: 'null'
        users:
          type: integer
      required:
      - calls
      - errors
      - promptTokens
      - completionTokens
      - cacheReadTokens
      - cacheWriteTokens
      - totalTokens
      - cost
      - estimatedCalls
      - unpricedCalls
      - meanLatencyMs
      - users
      type: object
    Image:
      properties:
        attachment_id:
          type: string
        media_type:
          type: string
        base64:
          type: string
      required:
      - attachment_id
      - media_type
      type: object
    ImageLimits:
      properties:
        max:
          type: integer
        refusal:
          type: string
      required:
      - max
      - refusal
      type: object
    Labelled:
      properties:
        name:
          type: string
        label:
          type: string
      required:
      - name
      - label
      type: object
    Learning:
      properties:
        signals:
          $ref: '#/components/schemas/Signals'
        actions:
          items:
            $ref: '#/components/schemas/ActionSignals'
          type: array
        memories:
          $ref: '#/components/schemas/MemoryCounts'
        ratings:
          $ref: '#/components/schemas/RatingCounts'
      required:
      - signals
      - actions
      - memories
      - ratings
      type: object
    Limit:
      properties:
        used:
          anyOf:
          - type: integer
          - type: string
        limit:
          anyOf:
          - type: integer
          - type: string
        resetAt:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
        period:
          type: string
        metric:
          type: string
        action:
          type: string
        pooled:
          type: boolean
        isDefault:
          type: boolean
        percent:
          type: number
        label:
          type: string
        text:
          type: string
      required:
      - used
      - limit
      - resetAt
      - period
      - metric
      - action
      - pooled
      - isDefault
      - percent
      - label
      - text
      type: object
    Map:
      additionalProperties: false
      properties:
        label:
          anyOf:
          - maxLength: 500
            type: string
          - type: 'null'
        value:
          anyOf:
          - maxLength: 500
            type: string
          - items:
              maxLength: 500
              type: string
            maxItems: 12
            type: array
          - type: 'null'
        series:
          anyOf:
          - maxLength: 500
            type: string
          - type: 'null'
        max:
          anyOf:
          - maxLength: 500
            type: string
          - type: 'null'
        time:
          anyOf:
          - maxLength: 500
            type: string
          - type: 'null'
        detail:
          anyOf:
          - maxLength: 500
            type: string
          - type: 'null'
      type: object
    McpServer:
      properties:
        id:
          type: integer
        name:
          type: string
        namespace:
          type: string
        url:
          type: string
        transport:
          enum:
          - http
          - sse
          type: string
        enabled:
          type: boolean
        hasAuthHeader:
          type: boolean
        isHidden:
          description: The server from the settings has the same URL
          type: boolean
        readOnlyTools:
          items:
            type: string
          type: array
        tools:
          items:
            $ref: '#/components/schemas/OutsideTool'
          type: array
        error:
          anyOf:
          - type: string
          - type: 'null'
          description: Why it did not list its tools
        listedAt:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
      required:
      - id
      - name
      - namespace
      - url
      - transport
      - enabled
      - hasAuthHeader
      - isHidden
      - readOnlyTools
      - tools
      - error
      - listedAt
      type: object
    McpServerChanges:
      additionalProperties: false
      description: What is left out stays as it is. An `authHeader` that is null or
        empty removes it.
      properties:
        name:
          type: string
        url:
          type: string
        transport:
          default: http
          enum:
          - http
          - sse
          type: string
        enabled:
          default: true
          type: boolean
        authHeader:
          anyOf:
          - type: string
          - type: 'null'
        readOnlyTools:
          items:
            maxLength: 128
            minLength: 1
            type: string
          maxItems: 1000
          type: array
      type: object
    McpServers:
      properties:
        servers:
          items:
            $ref: '#/components/schemas/McpServer'
          type: array
      required:
      - servers
      type: object
    Memories:
      properties:
        memories:
          items:
            $ref: '#/components/schemas/Memory'
          type: array
      required:
      - memories
      type: object
    Memory:
      properties:
        id:
          type: string
        text:
          type: string
        source:
          enum:
          - learned
          - saved
          type: string
        createdAt:
          format: date-time
          type: string
      required:
      - id
      - text
      - source
      - createdAt
      type: object
    MemoryCounts:
      properties:
        learned:
          type: integer
        saved:
          type: integer
        archived:
          type: integer
        users:
          type: integer
      required:
      - learned
      - saved
      - archived
      - users
      type: object
    MessageEndEvent:
      properties:
        type:
          const: message_end
          type: string
        data:
          $ref: '#/components/schemas/Ending'
        seq:
          type: integer
      required:
      - type
      - data
      - seq
      type: object
    ModelCall:
      properties:
        system:
          type: string
        messages:
          items:
            discriminator:
              mapping:
                assistant: '#/components/schemas/AssistantMessage'
                tool: '#/components/schemas/ToolResult'
                user: '#/components/schemas/UserMessage'
              propertyName: role
            oneOf:
            - $ref: '#/components/schemas/UserMessage'
            - $ref: '#/components/schemas/AssistantMessage'
            - $ref: '#/components/schemas/ToolResult'
          minItems: 1
          type: array
        tools:
          items:
            $ref: '#/components/schemas/ToolSpec'
          type: array
        max_tokens:
          anyOf:
          - minimum: 1
            type: integer
          - type: 'null'
        may_call_tools:
          default: true
          type: boolean
        output_schema:
          anyOf:
          - additionalProperties: true
            type: object
          - type: 'null'
      required:
      - messages
      type: object
    ModelCatalog:
      properties:
        name:
          type: string
        label:
          type: string
        timeField:
          anyOf:
          - type: string
          - type: 'null'
        measures:
          items:
            $ref: '#/components/schemas/Labelled'
          type: array
        fields:
          items:
            $ref: '#/components/schemas/GroupingField'
          type: array
        buckets:
          items:
            type: string
          type: array
      required:
      - name
      - label
      - timeField
      - measures
      - fields
      - buckets
      type: object
    ModelFailovers:
      properties:
        model:
          type: string
        failovers:
          type: integer
        lastAt:
          format: date-time
          type: string
      required:
      - model
      - failovers
      - lastAt
      type: object
    Models:
      properties:
        models:
          items:
            $ref: '#/components/schemas/Labelled'
          type: array
      required:
      - models
      type: object
    NewDashboard:
      properties:
        title:
          maxLength: 200
          minLength: 1
          type: string
        layout:
          anyOf:
          - items:
              $ref: '#/components/schemas/Cell'
            type: array
          - type: 'null'
        filters:
          anyOf:
          - items:
              $ref: '#/components/schemas/Filter'
            maxItems: 8
            type: array
          - type: 'null'
      required:
      - title
      type: object
    NewFavorite:
      properties:
        title:
          maxLength: 200
          minLength: 1
          type: string
        note:
          anyOf:
          - maxLength: 2000
            type: string
          - type: 'null'
        block:
          $ref: '#/components/schemas/Spec'
      required:
      - title
      - block
      type: object
    NewMcpServer:
      additionalProperties: false
      description: A server to register.
      properties:
        name:
          type: string
        url:
          type: string
        transport:
          default: http
          enum:
          - http
          - sse
          type: string
        enabled:
          default: true
          type: boolean
        authHeader:
          anyOf:
          - type: string
          - type: 'null'
        readOnlyTools:
          items:
            maxLength: 128
            minLength: 1
            type: string
          maxItems: 1000
          type: array
      required:
      - name
      - url
      type: object
    NewSubscription:
      properties:
        schedule:
          $ref: '#/components/schemas/Schedule'
        timeZone:
          anyOf:
          - maxLength: 64
            type: string
          - type: 'null'
          description: By default the caller's
        values:
          anyOf:
          - additionalProperties:
              anyOf:
              - maxLength: 500
                type: string
              - type: boolean
              - type: integer
              - type: number
              - $ref: '#/components/schemas/DateRange'
              - type: 'null'
            maxProperties: 8
            type: object
          - type: 'null'
        users:
          anyOf:
          - items:
              anyOf:
              - type: integer
              - type: string
            type: array
          - type: 'null'
        groups:
          anyOf:
          - items:
              anyOf:
              - type: integer
              - type: string
            maxItems: 500
            type: array
          - type: 'null'
        condition:
          anyOf:
          - $ref: '#/components/schemas/Condition'
          - type: 'null'
          description: Makes it an alert, and null a report
        dashboardId:
          anyOf:
          - exclusiveMaximum: 9223372036854775808
            minimum: 0
            type: integer
          - type: 'null'
        widgetId:
          anyOf:
          - exclusiveMaximum: 9223372036854775808
            minimum: 0
            type: integer
          - type: 'null'
        block:
          anyOf:
          - $ref: '#/components/schemas/Spec'
          - type: 'null'
          description: One that is not saved, for its maker alone
        filters:
          anyOf:
          - items:
              $ref: '#/components/schemas/Filter'
            maxItems: 8
            type: array
          - type: 'null'
          description: Those that a widget or a block is under
      required:
      - schedule
      type: object
    NewVerified:
      additionalProperties: false
      description: It replaces a verified question of the same wording.
      properties:
        question:
          type: string
        block:
          $ref: '#/components/schemas/Spec'
        starter:
          anyOf:
          - type: boolean
          - type: 'null'
      required:
      - question
      - block
      type: object
    Next:
      properties:
        next:
          type: string
        userId:
          anyOf:
          - type: integer
          - type: string
        address:
          type: string
        warnings:
          items:
            type: string
          type: array
      required:
      - next
      - userId
      - address
      - warnings
      type: object
    Notice:
      properties:
        code:
          type: string
        message:
          type: string
        resetAt:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
      required:
      - code
      - message
      type: object
    OfferedFilter:
      properties:
        name:
          type: string
        type:
          enum:
          - select
          - search
          - date_range
          type: string
        label:
          type: string
        field:
          type: string
        column:
          type: string
        widgetFields:
          additionalProperties:
            type: string
          type: object
        source:
          $ref: '#/components/schemas/Source'
        default: {}
        choices:
          items:
            $ref: '#/components/schemas/Option'
          type: array
        truncated:
          type: boolean
        error:
          type: string
      required:
      - name
      - type
      - label
      type: object
    OfferedProvider:
      properties:
        id:
          type: string
        label:
          type: string
        url:
          type: string
        needsConsent:
          type: boolean
        hasServerKey:
          type: boolean
        canUseServerKey:
          type: boolean
        keyKind:
          anyOf:
          - enum:
            - apiKey
            - authJson
            type: string
          - type: 'null'
        acceptsBaseUrl:
          type: boolean
        defaultModel:
          type: string
        saved:
          anyOf:
          - $ref: '#/components/schemas/SavedProvider'
          - type: 'null'
        groups:
          description: Its models, grouped for a picker
          items:
            additionalProperties: true
            type: object
          type: array
      required:
      - id
      - label
      - url
      - needsConsent
      - hasServerKey
      - canUseServerKey
      - keyKind
      - acceptsBaseUrl
      - defaultModel
      - saved
      - groups
      type: object
    OneBlock:
      properties:
        block:
          $ref: '#/components/schemas/DataBlock'
      required:
      - block
      type: object
    OneCard:
      properties:
        confirm:
          $ref: '#/components/schemas/Card'
      required:
      - confirm
      type: object
    OneSummary:
      properties:
        summary:
          $ref: '#/components/schemas/CardSummary'
      required:
      - summary
      type: object
    Option:
      properties:
        value: {}
        label: {}
      required:
      - value
      - label
      type: object
    Outcome:
      properties:
        outcome:
          type: string
        label:
          type: string
        count:
          type: integer
        at:
          format: date-time
          type: string
      required:
      - outcome
      - label
      - count
      - at
      type: object
    OutsideTool:
      properties:
        name:
          type: string
        description:
          type: string
      required:
      - name
      - description
      type: object
    Overview:
      properties:
        from:
          format: date
          type: string
        to:
          format: date
          type: string
        copilotFreeDailyLimit:
          description: 0 is unlimited
          type: integer
        subscriptions:
          $ref: '#/components/schemas/SubscriptionsSection'
        learning:
          $ref: '#/components/schemas/Learning'
        budgets:
          $ref: '#/components/schemas/Budgets'
        usage:
          $ref: '#/components/schemas/Headline'
        today:
          $ref: '#/components/schemas/Headline'
        rotation:
          $ref: '#/components/schemas/Rotation'
      required:
      - from
      - to
      - copilotFreeDailyLimit
      - learning
      - budgets
      - usage
      - today
      - rotation
      type: object
    OwnUsage:
      properties:
        today:
          $ref: '#/components/schemas/Spent'
        month:
          $ref: '#/components/schemas/Spent'
        limits:
          items:
            $ref: '#/components/schemas/Limit'
          type: array
        free:
          anyOf:
          - $ref: '#/components/schemas/Allowance'
          - type: 'null'
      required:
      - today
      - month
      - limits
      - free
      type: object
    Pass:
      properties:
        token:
          pattern: ^[\w.-]+$
          type: string
        expires_in:
          type: integer
        agent_endpoint:
          type: string
      required:
      - token
      - expires_in
      - agent_endpoint
      type: object
    Placement:
      properties:
        widgetId:
          type: integer
        x:
          type: integer
        y:
          type: integer
        w:
          type: integer
        h:
          type: integer
      required:
      - widgetId
      - x
      - y
      - w
      - h
      type: object
    ProjectPass:
      properties:
        token:
          type: string
        expires_in:
          type: integer
      required:
      - token
      - expires_in
      type: object
    ProviderConfig:
      properties:
        model:
          type: string
        baseUrl:
          type: string
        hasByokKey:
          type: boolean
        consent:
          type: boolean
        consentedAt:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
        provider:
          type: string
        needsConsent:
          type: boolean
        isDefault:
          type: boolean
        default:
          anyOf:
          - $ref: '#/components/schemas/DefaultProvider'
          - type: 'null'
        allowByok:
          type: boolean
        providers:
          items:
            $ref: '#/components/schemas/OfferedProvider'
          type: array
      required:
      - model
      - baseUrl
      - hasByokKey
      - consent
      - consentedAt
      - provider
      - needsConsent
      - isDefault
      - default
      - allowByok
      - providers
      type: object
    ProviderPage:
      properties:
        total:
          type: integer
        page:
          type: integer
        pages:
          type: integer
        limit:
          type: integer
        rows:
          items:
            $ref: '#/components/schemas/ProviderRow'
          type: array
      required:
      - total
      - page
      - pages
      - limit
      - rows
      type: object
    ProviderRow:
      properties:
        userId:
          anyOf:
          - type: integer
          - type: string
        username:
          type: string
        tenant:
          type: string
        provider:
          type: string
        model:
          type: string
        selected:
          type: boolean
        hasByokKey:
          type: boolean
        hasOwnServer:
          type: boolean
        consent:
          type: boolean
        consentedAt:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
        consentWithdrawnAt:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
        updatedAt:
          format: date-time
          type: string
      required:
      - userId
      - username
      - tenant
      - provider
      - model
      - selected
      - hasByokKey
      - hasOwnServer
      - consent
      - consentedAt
      - consentWithdrawnAt
      - updatedAt
      type: object
    RatingCounts:
      properties:
        up:
          type: integer
        down:
          type: integer
      required:
      - up
      - down
      type: object
    Readiness:
      properties:
        ready:
          type: boolean
        checks:
          additionalProperties:
            enum:
            - ok
            - degraded
            - failed
            - unused
            type: string
          type: object
        error:
          type: string
        message:
          type: string
      required:
      - ready
      - checks
      type: object
    Record:
      properties:
        model:
          maxLength: 200
          type: string
        id:
          anyOf:
          - type: integer
          - maxLength: 200
            type: string
      required:
      - model
      - id
      type: object
    Registration:
      description: RFC 7591.
      properties:
        client_id:
          type: string
        client_id_issued_at:
          type: integer
        client_name:
          type: string
        redirect_uris:
          items:
            type: string
          type: array
        grant_types:
          items:
            type: string
          type: array
        response_types:
          items:
            type: string
          type: array
        token_endpoint_auth_method:
          type: string
      required:
      - client_id
      - client_id_issued_at
      - client_name
      - redirect_uris
      - grant_types
      - response_types
      - token_endpoint_auth_method
      type: object
    Renaming:
      properties:
        title:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
      type: object
    RenderEvent:
      description: One part of a dashboard, sent when it is ready.
      discriminator:
        mapping:
          filter: '#/components/schemas/FilterEvent'
          widget: '#/components/schemas/WidgetEvent'
        propertyName: type
      oneOf:
      - $ref: '#/components/schemas/WidgetEvent'
      - $ref: '#/components/schemas/FilterEvent'
    RenderedWidget:
      properties:
        block:
          $ref: '#/components/schemas/DataBlock'
        error:
          type: string
        message:
          type: string
        id:
          type: integer
        title:
          type: string
        mayRepeat:
          type: boolean
      required:
      - id
      - title
      type: object
    Rendering:
      properties:
        widgets:
          items:
            $ref: '#/components/schemas/RenderedWidget'
          type: array
        filters:
          items:
            $ref: '#/components/schemas/OfferedFilter'
          type: array
      required:
      - widgets
      - filters
      type: object
    Replay:
      description: What a provider wants back unchanged, such as signatures. Only
        its author reads it.
      properties:
        author:
          type: string
        payload:
          type: string
      required:
      - author
      - payload
      type: object
    ResourceMetadata:
      description: RFC 9728.
      properties:
        resource:
          type: string
        resource_name:
          type: string
        authorization_servers:
          items:
            type: string
          type: array
        scopes_supported:
          items:
            type: string
          type: array
        bearer_methods_supported:
          items:
            type: string
          type: array
      required:
      - resource
      - resource_name
      - authorization_servers
      - scopes_supported
      - bearer_methods_supported
      type: object
    Review:
      properties:
        status:
          enum:
          - open
          - fixed
          - closed
          type: string
        question:
          type: string
      required:
      - status
      - question
      type: object
    Revision:
      additionalProperties: false
      description: Some of a spec's parts.
      properties:
        version:
          default: 2
          enum:
          - 1
          - 2
          type: integer
        type:
          anyOf:
          - enum:
            - kpis
            - table
            - list
            - detail
            - gauge
            - funnel
            - timeline
            - progress
            - heatmap
            - scatter
            - bar
            - line
            - area
            - donut
            type: string
          - type: 'null'
        title:
          anyOf:
          - maxLength: 200
            type: string
          - type: 'null'
        source:
          anyOf:
          - $ref: '#/components/schemas/Source'
          - type: 'null'
        map:
          anyOf:
          - $ref: '#/components/schemas/Map'
          - type: 'null'
        style:
          anyOf:
          - $ref: '#/components/schemas/Style'
          - type: 'null'
        sql:
          description: Short for a `source` that is `query_db`
          type: string
        params:
          type: object
        query:
          description: Short for one that is `query_metrics`
          type: object
      type: object
    RevocationForm:
      properties:
        client_id:
          type: string
        token:
          type: string
      required:
      - client_id
      - token
      type: object
    Rotation:
      properties:
        total:
          type: integer
        failovers:
          items:
            $ref: '#/components/schemas/Failover'
          type: array
        models:
          items:
            $ref: '#/components/schemas/ModelFailovers'
          type: array
        cooldowns:
          items:
            $ref: '#/components/schemas/Cooldown'
          type: array
      required:
      - total
      - failovers
      - models
      - cooldowns
      type: object
    RpcMessage:
      description: JSON-RPC, as the Model Context Protocol uses it. The SDK reads
        and writes it.
      properties:
        jsonrpc:
          const: '2.0'
          type: string
        id:
          anyOf:
          - type: integer
          - type: string
          - type: 'null'
        method:
          type: string
        params:
          additionalProperties: true
          type: object
        result:
          additionalProperties: true
          type: object
        error:
          additionalProperties: true
          type: object
      required:
      - jsonrpc
      type: object
    RunBody:
      properties:
        filters:
          items:
            $ref: '#/components/schemas/Filter'
          maxItems: 8
          type: array
        values:
          additionalProperties:
            anyOf:
            - maxLength: 500
              type: string
            - type: boolean
            - type: integer
            - type: number
            - $ref: '#/components/schemas/DateRange'
            - type: 'null'
          maxProperties: 8
          type: object
        block:
          $ref: '#/components/schemas/Spec'
        drill:
          anyOf:
          - $ref: '#/components/schemas/Drill'
          - type: 'null'
      required:
      - block
      type: object
    RuntimeInfo:
      properties:
        version:
          type: string
        mode:
          const: sse
          type: string
        agents:
          additionalProperties:
            additionalProperties:
              type: string
            type: object
          type: object
        suggestions:
          type: boolean
        telemetryDisabled:
          type: boolean
      required:
      - version
      - mode
      - agents
      - suggestions
      - telemetryDisabled
      type: object
    SavedProvider:
      properties:
        model:
          type: string
        baseUrl:
          type: string
        hasByokKey:
          type: boolean
        consent:
          type: boolean
        consentedAt:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
      required:
      - model
      - baseUrl
      - hasByokKey
      - consent
      - consentedAt
      type: object
    SavedSubscription:
      properties:
        id:
          type: integer
        title:
          type: string
        dashboardId:
          anyOf:
          - type: integer
          - type: 'null'
        widgetId:
          anyOf:
          - type: integer
          - type: 'null'
        schedule:
          additionalProperties: true
          type: object
        timeZone:
          type: string
        values:
          additionalProperties: true
          type: object
        condition:
          anyOf:
          - additionalProperties: true
            type: object
          - type: 'null'
        nextAt:
          format: date-time
          type: string
        words:
          $ref: '#/components/schemas/Words'
        owner:
          type: string
        canEdit:
          type: boolean
        users:
          items:
            anyOf:
            - type: integer
            - type: string
          type: array
        groups:
          items:
            anyOf:
            - type: integer
            - type: string
          type: array
        state:
          type: string
        outcomes:
          items:
            $ref: '#/components/schemas/Outcome'
          type: array
        warnings:
          items:
            type: string
          type: array
      required:
      - id
      - title
      - dashboardId
      - widgetId
      - schedule
      - timeZone
      - values
      - condition
      - nextAt
      - words
      - owner
      - canEdit
      - users
      - groups
      - state
      - outcomes
      - warnings
      type: object
    SavedVerified:
      properties:
        id:
          type: integer
        question:
          type: string
        block:
          $ref: '#/components/schemas/Spec'
        starter:
          type: boolean
        status:
          description: '`changed`: a metric in it is no longer the same'
          enum:
          - verified
          - changed
          - broken
          type: string
        verifiedBy:
          anyOf:
          - type: string
          - type: 'null'
        verifiedAt:
          format: date-time
          type: string
        notice:
          description: What has become visible to others
          type: string
      required:
      - id
      - question
      - block
      - starter
      - status
      - verifiedBy
      - verifiedAt
      - notice
      type: object
    Schedule:
      additionalProperties: false
      properties:
        every:
          enum:
          - hour
          - day
          - week
          - month
          type: string
        at:
          default: 08:00
          description: Every hour, only its minutes count
          pattern: ^([01]?[0-9]|2[0-3]):[0-5][0-9]$
          type: string
        weekday:
          anyOf:
          - maximum: 7
            minimum: 1
            type: integer
          - type: 'null'
          description: Monday is 1
        day:
          anyOf:
          - maximum: 31
            minimum: 1
            type: integer
          - type: 'null'
          description: A shorter month uses its last
      required:
      - every
      type: object
    Section:
      properties:
        key:
          type: string
        title:
          type: string
        description:
          type: string
        starters:
          items:
            $ref: '#/components/schemas/Chip'
          type: array
      required:
      - key
      - title
      - description
      - starters
      type: object
    Sent:
      properties:
        sentTo:
          type: string
      required:
      - sentTo
      type: object
    ServerMetadata:
      description: RFC 8414.
      properties:
        issuer:
          type: string
        authorization_endpoint:
          type: string
        token_endpoint:
          type: string
        registration_endpoint:
          type: string
        revocation_endpoint:
          type: string
        scopes_supported:
          items:
            type: string
          type: array
        response_types_supported:
          items:
            type: string
          type: array
        grant_types_supported:
          items:
            type: string
          type: array
        code_challenge_methods_supported:
          items:
            type: string
          type: array
        token_endpoint_auth_methods_supported:
          items:
            type: string
          type: array
        revocation_endpoint_auth_methods_supported:
          items:
            type: string
          type: array
        client_id_metadata_document_supported:
          type: boolean
        authorization_response_iss_parameter_supported:
          type: boolean
      required:
      - issuer
      - authorization_endpoint
      - token_endpoint
      - registration_endpoint
      - revocation_endpoint
      - scopes_supported
      - response_types_supported
      - grant_types_supported
      - code_challenge_methods_supported
      - token_endpoint_auth_methods_supported
      - revocation_endpoint_auth_methods_supported
      - client_id_metadata_document_supported
      - authorization_response_iss_parameter_supported
      type: object
    Session:
      properties:
        token:
          type: string
        expiresAt:
          format: date-time
          type: string
      required:
      - token
      - expiresAt
      type: object
    SessionForm:
      properties:
        login:
          type: string
      type: object
    Share:
      properties:
        users:
          items:
            anyOf:
            - type: integer
            - type: string
          type: array
        groups:
          items:
            anyOf:
            - type: integer
            - type: string
          type: array
        named:
          $ref: '#/components/schemas/Targets'
      required:
      - users
      - groups
      - named
      type: object
    Signals:
      properties:
        approved:
          type: integer
        cancelled:
          type: integer
        total:
          type: integer
      required:
      - approved
      - cancelled
      - total
      type: object
    SiteSettings:
      properties:
        copilotFreeDailyLimit:
          description: 0 is unlimited
          type: integer
        maintenanceMode:
          type: boolean
        allowPublicSignup:
          type: boolean
      required:
      - copilotFreeDailyLimit
      - maintenanceMode
      - allowPublicSignup
      type: object
    Source:
      additionalProperties: false
      properties:
        tool:
          maxLength: 255
          minLength: 1
          type: string
        args:
          additionalProperties: true
          type: object
      required:
      - tool
      type: object
    Spec:
      description: Give `query`, `sql` or `source`, or a whole block.
      properties:
        version:
          default: 2
          enum:
          - 1
          - 2
          type: integer
        type:
          enum:
          - kpis
          - table
          - list
          - detail
          - gauge
          - funnel
          - timeline
          - progress
          - heatmap
          - scatter
          - bar
          - line
          - area
          - donut
          type: string
        title:
          maxLength: 200
          type: string
        source:
          $ref: '#/components/schemas/Source'
        map:
          $ref: '#/components/schemas/Map'
          default:
            label: null
            value: null
            series: null
            max: null
            time: null
            detail: null
        style:
          $ref: '#/components/schemas/Style'
          default:
            unit: null
            format: null
            stacked: null
            horizontal: null
        sql:
          description: Short for a `source` that is `query_db`
          type: string
        params:
          type: object
        query:
          description: Short for one that is `query_metrics`
          type: object
      required:
      - type
      type: object
    Spent:
      properties:
        calls:
          type: integer
        tokens:
          type: integer
        cost:
          anyOf:
          - type: string
          - type: 'null'
          description: In US dollars; null if it is not known
      required:
      - calls
      - tokens
      - cost
      type: object
    StopRequest:
      properties:
        runId:
          anyOf:
          - type: string
          - type: 'null'
      type: object
    Stopped:
      properties:
        stopped:
          type: boolean
      required:
      - stopped
      type: object
    Style:
      additionalProperties: false
      properties:
        unit:
          anyOf:
          - maxLength: 16
            type: string
          - type: 'null'
        format:
          anyOf:
          - enum:
            - number
            - integer
            - currency
            - percent
            - compact
            type: string
          - type: 'null'
        stacked:
          anyOf:
          - type: boolean
          - type: 'null'
        horizontal:
          anyOf:
          - type: boolean
          - type: 'null'
      type: object
    Subscription:
      properties:
        id:
          type: integer
        title:
          type: string
        dashboardId:
          anyOf:
          - type: integer
          - type: 'null'
        widgetId:
          anyOf:
          - type: integer
          - type: 'null'
        schedule:
          additionalProperties: true
          type: object
        timeZone:
          type: string
        values:
          additionalProperties: true
          type: object
        condition:
          anyOf:
          - additionalProperties: true
            type: object
          - type: 'null'
        nextAt:
          format: date-time
          type: string
        words:
          $ref: '#/components/schemas/Words'
        owner:
          type: string
        canEdit:
          type: boolean
        users:
          items:
            anyOf:
            - type: integer
            - type: string
          type: array
        groups:
          items:
            anyOf:
            - type: integer
            - type: string
          type: array
        state:
          type: string
        outcomes:
          items:
            $ref: '#/components/schemas/Outcome'
          type: array
      required:
      - id
      - title
      - dashboardId
      - widgetId
      - schedule
      - timeZone
      - values
      - condition
      - nextAt
      - words
      - owner
      - canEdit
      - users
      - groups
      - state
      - outcomes
      type: object
    SubscriptionChanges:
      properties:
        schedule:
          anyOf:
          - $ref: '#/components/schemas/Schedule'
          - type: 'null'
        timeZone:
          anyOf:
          - maxLength: 64
            type: string
          - type: 'null'
          description: By default the caller's
        values:
          anyOf:
          - additionalProperties:
              anyOf:
              - maxLength: 500
                type: string
              - type: boolean
              - type: integer
              - type: number
              - $ref: '#/components/schemas/DateRange'
              - type: 'null'
            maxProperties: 8
            type: object
          - type: 'null'
        users:
          anyOf:
          - items:
              anyOf:
              - type: integer
              - type: string
            type: array
          - type: 'null'
        groups:
          anyOf:
          - items:
              anyOf:
              - type: integer
              - type: string
            maxItems: 500
            type: array
          - type: 'null'
        condition:
          anyOf:
          - $ref: '#/components/schemas/Condition'
          - type: 'null'
          description: Makes it an alert, and null a report
      type: object
    Subscriptions:
      properties:
        subscriptions:
          items:
            $ref: '#/components/schemas/Subscription'
          type: array
        warnings:
          items:
            type: string
          type: array
      required:
      - subscriptions
      - warnings
      type: object
    SubscriptionsSection:
      properties:
        count:
          type: integer
        senderIsIdle:
          type: boolean
        delayed:
          type: integer
      required:
      - count
      - senderIsIdle
      - delayed
      type: object
    Suggestions:
      properties:
        chips:
          items:
            $ref: '#/components/schemas/Chip'
          type: array
        isWritten:
          type: boolean
      required:
      - chips
      - isWritten
      type: object
    SummaryBody:
      properties:
        skip:
          items:
            type: integer
          type: array
      type: object
    SystemSettings:
      additionalProperties: false
      properties:
        copilotFreeDailyLimit:
          anyOf:
          - exclusiveMaximum: 2147483648
            minimum: 0
            type: integer
          - type: 'null'
        maintenanceMode:
          type: boolean
        allowPublicSignup:
          type: boolean
      type: object
    Table:
      properties:
        name:
          type: string
        sheet:
          type: string
        columns:
          items:
            type: string
          type: array
        headings:
          items:
            type: string
          type: array
        types:
          items:
            enum:
            - text
            - integer
            - decimal
            - boolean
            - date
            - datetime
            type: string
          type: array
        rowCount:
          type: integer
        rows:
          items:
            items: {}
            type: array
          type: array
        notes:
          items:
            type: string
          type: array
      required:
      - name
      - sheet
      - columns
      - headings
      - types
      - rowCount
      - rows
      - notes
      type: object
    Target:
      properties:
        id:
          anyOf:
          - type: integer
          - type: string
        name:
          type: string
      required:
      - id
      - name
      type: object
    Targets:
      properties:
        users:
          items:
            $ref: '#/components/schemas/Target'
          type: array
        groups:
          items:
            $ref: '#/components/schemas/Target'
          type: array
      required:
      - users
      - groups
      type: object
    TestedMcpServer:
      properties:
        id:
          type: integer
        name:
          type: string
        namespace:
          type: string
        url:
          type: string
        transport:
          enum:
          - http
          - sse
          type: string
        enabled:
          type: boolean
        hasAuthHeader:
          type: boolean
        isHidden:
          description: The server from the settings has the same URL
          type: boolean
        readOnlyTools:
          items:
            type: string
          type: array
        tools:
          items:
            $ref: '#/components/schemas/OutsideTool'
          type: array
        error:
          anyOf:
          - type: string
          - type: 'null'
          description: Why it did not list its tools
        listedAt:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
        ok:
          type: boolean
      required:
      - id
      - name
      - namespace
      - url
      - transport
      - enabled
      - hasAuthHeader
      - isHidden
      - readOnlyTools
      - tools
      - error
      - listedAt
      - ok
      type: object
    TextDelta:
      properties:
        text:
          type: string
      required:
      - text
      type: object
    TextDeltaEvent:
      properties:
        type:
          const: text_delta
          type: string
        data:
          $ref: '#/components/schemas/TextDelta'
        seq:
          type: integer
      required:
      - type
      - data
      - seq
      type: object
    TokenForm:
      properties:
        grant_type:
          enum:
          - authorization_code
          - refresh_token
          type: string
        client_id:
          type: string
        code:
          type: string
        code_verifier:
          type: string
        redirect_uri:
          type: string
        refresh_token:
          type: string
        resource:
          type: string
      required:
      - grant_type
      - client_id
      type: object
    TokensUsed:
      properties:
        prompt:
          type: integer
        completion:
          type: integer
        total:
          type: integer
        cached:
          type: integer
        cache_write:
          type: integer
      required:
      - prompt
      - completion
      - total
      - cached
      - cache_write
      type: object
    Tool:
      properties:
        name:
          type: string
        description:
          type: string
        input_schema:
          additionalProperties: true
          type: object
      required:
      - name
      - description
      - input_schema
      type: object
    ToolCall:
      properties:
        id:
          type: string
        name:
          type: string
        arguments:
          type: string
      required:
      - id
      - name
      - arguments
      type: object
    ToolCallBody:
      properties:
        name:
          type: string
        args:
          anyOf:
          - additionalProperties: true
            type: object
          - type: 'null'
      required:
      - name
      type: object
    ToolFinished:
      properties:
        id:
          type: string
        tool:
          type: string
        params: {}
        ms:
          type: integer
        result: {}
        ok:
          type: boolean
      required:
      - id
      - tool
      - params
      - ms
      - result
      - ok
      type: object
    ToolOutcome:
      properties:
        ok:
          type: boolean
        result:
          description: The tool's; `{error, message}`; or `{confirm}`
        ms:
          type: integer
      required:
      - ok
      - result
      - ms
      type: object
    ToolResult:
      properties:
        call_id:
          type: string
        name:
          type: string
        content:
          type: string
        is_error:
          type: boolean
        role:
          const: tool
          default: tool
          type: string
      required:
      - call_id
      - name
      - content
      type: object
    ToolSpec:
      properties:
        name:
          type: string
        description:
          type: string
        input_schema:
          additionalProperties: true
          type: object
      required:
      - name
      - description
      - input_schema
      type: object
    ToolStarted:
      properties:
        id:
          type: string
        tool:
          type: string
        label:
          type: string
        params: {}
        running:
          default: true
          type: boolean
      required:
      - id
      - tool
      - label
      - params
      type: object
    ToolUseEndEvent:
      properties:
        type:
          const: tool_use_end
          type: string
        data:
          $ref: '#/components/schemas/ToolFinished'
        seq:
          type: integer
      required:
      - type
      - data
      - seq
      type: object
    ToolUseStartEvent:
      properties:
        type:
          const: tool_use_start
          type: string
        data:
          $ref: '#/components/schemas/ToolStarted'
        seq:
          type: integer
      required:
      - type
      - data
      - seq
      type: object
    Tools:
      properties:
        tools:
          items:
            $ref: '#/components/schemas/Tool'
          type: array
      required:
      - tools
      type: object
    Totals:
      properties:
        calls:
          type: integer
        errors:
          type: integer
        promptTokens:
          type: integer
        completionTokens:
          type: integer
        cacheReadTokens:
          type: integer
        cacheWriteTokens:
          type: integer
        totalTokens:
          type: integer
        cost:
          anyOf:
          - type: string
          - type: 'null'
          description: In US dollars; null if it is not known
        estimatedCalls:
          type: integer
        unpricedCalls:
          type: integer
        meanLatencyMs:
          anyOf:
          - type: number
          - type: 'null'
      required:
      - calls
      - errors
      - promptTokens
      - completionTokens
      - cacheReadTokens
      - cacheWriteTokens
      - totalTokens
      - cost
      - estimatedCalls
      - unpricedCalls
      - meanLatencyMs
      type: object
    Turn:
      properties:
        turnId:
          type: string
        message:
          type: string
        attachments:
          items:
            type: string
          type: array
        createdAt:
          format: date-time
          type: string
        events:
          items:
            $ref: '#/components/schemas/Event'
          type: array
        rating:
          anyOf:
          - enum:
            - up
            - down
            type: string
          - type: 'null'
        review:
          anyOf:
          - $ref: '#/components/schemas/Review'
          - type: 'null'
      required:
      - turnId
      - message
      - attachments
      - createdAt
      - events
      type: object
    UploadForm:
      properties:
        encoding:
          anyOf:
          - enum:
            - cp1252
            - cp1250
            - cp1251
            type: string
          - type: 'null'
        first_row:
          anyOf:
          - enum:
            - headings
            - data
            type: string
          - type: 'null'
        totals:
          anyOf:
          - enum:
            - skip
            - keep
            type: string
          - type: 'null'
        decimal_mark:
          anyOf:
          - enum:
            - .
            - ','
            type: string
          - type: 'null'
        date_order:
          anyOf:
          - enum:
            - dmy
            - mdy
            type: string
          - type: 'null'
        odd_cells:
          anyOf:
          - enum:
            - empty
            - text
            type: string
          - type: 'null'
        file:
          format: binary
          type: string
      required:
      - file
      type: object
    UsageEvent:
      properties:
        type:
          const: usage
          type: string
        data:
          $ref: '#/components/schemas/TokensUsed'
          description: '`prompt` includes the cached tokens'
        seq:
          type: integer
      required:
      - type
      - data
      - seq
      type: object
    UsagePage:
      properties:
        from:
          format: date
          type: string
        to:
          format: date
          type: string
        total:
          type: integer
        page:
          type: integer
        pages:
          type: integer
        limit:
          type: integer
        totals:
          $ref: '#/components/schemas/Totals'
        rows:
          items:
            $ref: '#/components/schemas/UsageRow'
          type: array
      required:
      - from
      - to
      - total
      - page
      - pages
      - limit
      - totals
      - rows
      type: object
    UsageRow:
      additionalProperties: true
      description: Also has what `by` groups by, such as `userId` and `username`.
      properties:
        calls:
          type: integer
        errors:
          type: integer
        promptTokens:
          type: integer
        completionTokens:
          type: integer
        cacheReadTokens:
          type: integer
        cacheWriteTokens:
          type: integer
        totalTokens:
          type: integer
        cost:
          anyOf:
          - type: string
          - type: 'null'
          description: In US dollars; null if it is not known
        estimatedCalls:
          type: integer
        unpricedCalls:
          type: integer
        meanLatencyMs:
          anyOf:
          - type: number
          - type: 'null'
        freeCalls:
          type: integer
      required:
      - calls
      - errors
      - promptTokens
      - completionTokens
      - cacheReadTokens
      - cacheWriteTokens
      - totalTokens
      - cost
      - estimatedCalls
      - unpricedCalls
      - meanLatencyMs
      - freeCalls
      type: object
    UserMessage:
      properties:
        text:
          type: string
        preamble:
          type: string
        images:
          items:
            $ref: '#/components/schemas/Image'
          type: array
        role:
          const: user
          default: user
          type: string
      required:
      - text
      type: object
    Verified:
      properties:
        id:
          type: integer
        question:
          type: string
        block:
          $ref: '#/components/schemas/Spec'
        starter:
          type: boolean
        status:
          description: '`changed`: a metric in it is no longer the same'
          enum:
          - verified
          - changed
          - broken
          type: string
        verifiedBy:
          anyOf:
          - type: string
          - type: 'null'
        verifiedAt:
          format: date-time
          type: string
      required:
      - id
      - question
      - block
      - starter
      - status
      - verifiedBy
      - verifiedAt
      type: object
    VerifiedChanges:
      additionalProperties: false
      description: What is left out stays as it is. Anything but `starter` alone verifies
        it again.
      properties:
        question:
          anyOf:
          - type: string
          - type: 'null'
        block:
          anyOf:
          - $ref: '#/components/schemas/Spec'
          - type: 'null'
        starter:
          anyOf:
          - type: boolean
          - type: 'null'
      type: object
    VerifiedList:
      properties:
        questions:
          items:
            $ref: '#/components/schemas/Verified'
          type: array
      required:
      - questions
      type: object
    WarningEvent:
      properties:
        type:
          const: warning
          type: string
        data:
          $ref: '#/components/schemas/Notice'
        seq:
          type: integer
      required:
      - type
      - data
      - seq
      type: object
    Widget:
      properties:
        id:
          type: integer
        title:
          type: string
        type:
          enum:
          - kpis
          - table
          - list
          - detail
          - gauge
          - funnel
          - timeline
          - progress
          - heatmap
          - scatter
          - bar
          - line
          - area
          - donut
          type: string
      required:
      - id
      - title
      - type
      type: object
    WidgetBlock:
      properties:
        id:
          type: integer
        block:
          $ref: '#/components/schemas/DataBlock'
      required:
      - id
      - block
      type: object
    WidgetEvent:
      properties:
        type:
          const: widget
          type: string
        data:
          $ref: '#/components/schemas/RenderedWidget'
        seq:
          type: integer
      required:
      - type
      - data
      - seq
      type: object
    Widgets:
      properties:
        widgets:
          items:
            $ref: '#/components/schemas/Widget'
          type: array
      required:
      - widgets
      type: object
    Words:
      properties:
        schedule:
          type: string
        next:
          type: string
        condition:
          anyOf:
          - type: string
          - type: 'null'
      required:
      - schedule
      - next
      - condition
      type: object
servers:
- url: /
  description: Or the prefix under which `copilot.urls` is included
tags:
- name: Account
- name: Chat
- name: Dashboards
- name: Gateway
- name: OAuth
- name: Operators
- name: Pages
- name: Subscriptions
- name: Tools and blocks
