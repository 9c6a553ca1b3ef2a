# A fragment to merge into your API's description. /v1/payouts shows how an operation uses it,
# and /v1/requests is wherever you mount the status call.
# http-contract.md explains the behaviour. With Config.OnError, replace the Problem schema with yours.
openapi: 3.1.0
info:
  title: Idempotent requests
  version: "1"
paths:
  /v1/payouts:
    post:
      operationId: createPayout
      summary: An example of a guarded operation
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "201":
          description: The handler's response, or a replay of it. It is provisional if Idempotency-Should-Retry is true.
          headers:
            Idempotency-Should-Retry: {$ref: "#/components/headers/Idempotency-Should-Retry"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
            Idempotency-Key-Expires: {$ref: "#/components/headers/Idempotency-Key-Expires"}
            Idempotency-Body-Omitted: {$ref: "#/components/headers/Idempotency-Body-Omitted"}
        "400": {$ref: "#/components/responses/Refusal400"}
        "409": {$ref: "#/components/responses/Refusal409"}
        "410": {$ref: "#/components/responses/Refusal410"}
        "413": {$ref: "#/components/responses/Refusal413"}
        "422": {$ref: "#/components/responses/Refusal422"}
        "500": {$ref: "#/components/responses/Refusal500"}
        "503": {$ref: "#/components/responses/Refusal503"}
        default:
          description: The handler's own error, or a replay of it. It may also have one of the statuses above.
          headers:
            Idempotency-Should-Retry: {$ref: "#/components/headers/Idempotency-Should-Retry"}
            Idempotent-Replayed: {$ref: "#/components/headers/Idempotent-Replayed"}
            Idempotency-Key-Expires: {$ref: "#/components/headers/Idempotency-Key-Expires"}
  /v1/requests:
    description: >-
      The answers hold only for a key that is younger than the server's retention, 7 days by default.
      An error is about this call, and says nothing about the key's request.
    parameters:
      - $ref: "#/components/parameters/IdempotencyKey"
    get:
      operationId: getKeyStatus
      summary: Ask what became of a key
      description: It changes nothing.
      responses:
        "200": {$ref: "#/components/responses/KeyStatus"}
        "400": {$ref: "#/components/responses/Refusal400"}
        "405": {$ref: "#/components/responses/Refusal405"}
        "500": {$ref: "#/components/responses/Refusal500"}
        "503": {$ref: "#/components/responses/Refusal503"}
    delete:
      operationId: cancelKey
      summary: Cancel a key under which nothing has happened
      description: Any other key is left as it is. It is safe to repeat, and never answers not_received.
      responses:
        "200": {$ref: "#/components/responses/KeyStatus"}
        "400": {$ref: "#/components/responses/Refusal400"}
        "405": {$ref: "#/components/responses/Refusal405"}
        "500": {$ref: "#/components/responses/Refusal500"}
        "503": {$ref: "#/components/responses/Refusal503"}
components:
  parameters:
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      required: true
      description: A new UUID v4 for each operation, and the same one for all its retries.
      schema: {type: string, minLength: 1, maxLength: 255, pattern: "^[ -~]+$"}
      example: 3f0c9a52-7be1-4d08-9c65-1a2e84d7b6f3
  headers:
    Idempotency-Should-Retry:
      description: >-
        On errors, and on a success or redirect that is not final.
        true means that the answer is not final: ask again with this key, never a new one.
        false means that it will not change. An error without it settles nothing.
      schema: {type: boolean}
    Retry-After:
      description: Seconds to wait before asking again.
      schema: {type: integer, minimum: 0}
    Idempotent-Replayed:
      description: Present on the stored response to an earlier request with this key.
      schema: {type: boolean, const: true}
    Idempotency-Key-Expires:
      description: An HTTP date until which the key is certain to be remembered.
      schema: {type: string}
    Idempotency-Body-Omitted:
      description: Present on a replay whose body was too large to store, or has been erased. Its status is true.
      schema: {type: boolean, const: true}
  schemas:
    Problem:
      description: An RFC 9457 problem.
      type: object
      required: [type, title, status, detail, code]
      properties:
        type: {type: string, format: uri-reference}
        title: {type: string}
        status: {type: integer}
        detail: {type: string, description: For people. It may change.}
        code: {type: string, description: For programs. It never changes.}
    KeyStatus:
      type: object
      required: [state]
      properties:
        state:
          oneOf:
            - const: finished
              description: The request has its final response.
            - const: pending
              description: It is running, or may have had an effect. Keep the key.
            - const: not_received
              description: Nothing has happened yet, but the request may be on its way. Keep the key, or cancel it.
            - const: canceled
              description: The request has not run, and will not. A new key is safe.
        response: {$ref: "#/components/schemas/StoredResponse"}
      if: {properties: {state: {const: finished}}}
      then: {required: [response]}
      else: {not: {required: [response]}}
    StoredResponse:
      description: The final response, which may be a refusal such as a decline.
      type: object
      required: [status, headers, body]
      properties:
        status: {type: integer, minimum: 200, maximum: 999}
        headers:
          description: Those that the handler set.
          type: object
          additionalProperties: {type: array, minItems: 1, items: {type: string}}
        body: {type: string, description: "The body as text, even if it is JSON. A gzip body is decompressed."}
        body_encoding: {const: base64, description: Present if the body is not UTF-8.}
        body_omitted: {const: true, description: "Present if the body was too large, or has been erased. The status is true."}
  responses:
    KeyStatus:
      description: Where the key stands.
      headers:
        Cache-Control: {required: true, schema: {type: string, const: no-store}}
        Idempotency-Key-Expires: {$ref: "#/components/headers/Idempotency-Key-Expires"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/KeyStatus"}
    Refusal400:
      description: The key or the body cannot be used. From the status call, it is never final.
      headers:
        Idempotency-Should-Retry: {$ref: "#/components/headers/Idempotency-Should-Retry"}
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
            properties:
              code:
                oneOf:
                  - const: idempotency_key_missing
                    description: No key was sent. Final.
                  - const: idempotency_key_invalid
                    description: Two different keys were sent, and Idempotency-Should-Retry is left out. Or else the key is malformed. Final.
                  - const: request_body_invalid
                    description: The body could not be read to its end. Retry.
    Refusal405:
      description: The status call was made with another method.
      headers:
        Allow: {schema: {type: string}}
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
            properties:
              code:
                oneOf:
                  - const: method_not_allowed
                    description: Use GET or DELETE. Mend first.
    Refusal409:
      description: Busy.
      headers:
        Idempotency-Should-Retry: {$ref: "#/components/headers/Idempotency-Should-Retry"}
        Retry-After: {$ref: "#/components/headers/Retry-After"}
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
            properties:
              code:
                oneOf:
                  - const: idempotency_key_in_use
                    description: A request with this key is still running. Retry.
                  - const: resource_busy
                    description: Another request is using the resource. Retry.
    Refusal410:
      description: The key was canceled.
      headers:
        Idempotency-Should-Retry: {$ref: "#/components/headers/Idempotency-Should-Retry"}
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
            properties:
              code:
                oneOf:
                  - const: idempotency_key_canceled
                    description: The request has not run, and will not under this key. Final.
    Refusal413:
      description: The body is too large.
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
            properties:
              code:
                oneOf:
                  - const: request_body_too_large
                    description: The body is over the limit, before or after decompression. Keep the key. Mend first.
    Refusal422:
      description: The key belongs to another request.
      headers:
        Idempotency-Should-Retry: {$ref: "#/components/headers/Idempotency-Should-Retry"}
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
            properties:
              code:
                oneOf:
                  - const: idempotency_key_reused
                    description: The method, path, query or body differs from the first request's. Final.
    Refusal500:
      description: The request may or may not have taken effect.
      headers:
        Idempotency-Should-Retry: {$ref: "#/components/headers/Idempotency-Should-Retry"}
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
            properties:
              code:
                oneOf:
                  - const: idempotency_outcome_unknown
                    description: An attempt ended without a result. Retry later.
                  - const: idempotency_record_unreadable
                    description: The key's record cannot be read. Retry later.
                  - const: idempotency_scope_missing
                    description: The server could not tell whose request this is. Retry later.
                  - const: idempotency_misconfigured
                    description: The route is set up wrongly. Retry later.
    Refusal503:
      description: The request cannot be handled safely now.
      headers:
        Idempotency-Should-Retry: {$ref: "#/components/headers/Idempotency-Should-Retry"}
        Retry-After: {$ref: "#/components/headers/Retry-After"}
      content:
        application/problem+json:
          schema:
            $ref: "#/components/schemas/Problem"
            properties:
              code:
                oneOf:
                  - const: idempotency_store_unavailable
                    description: A store is unreachable. Retry.
                  - const: idempotency_overloaded
                    description: The server has no room for this request or its stored response now. Retry.
