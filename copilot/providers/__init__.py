"""Language models, with one adapter for each wire format. Nothing here uses the ORM.

A conversation can change provider midway. So signatures and reasoning go back only to the model and
account that made them, and Claude's thinking only while all that came before it is unchanged.

No hosted provider is called in the tests. Their fakes refuse what the vendors are documented or
reported to refuse, such as unpaired tool calls, bad names, missing signatures and edits before a
thinking block, and hold requests to the SDKs' types. The clouds' SDKs run for real, and sign in to
fakes that check each token and signature. Model ids come from the SDKs and from `genai-prices`.
"""
