// Types shared by the classic scripts of copilot/static/copilot/host/, which cannot import.

interface CopilotOptions {
  pageUrl: string;
  root: string;
  title: string;
  variables: string[];
  record?: { model: string; id: string };
  csrfToken?: string;
  csrfCookie?: string;
  tokenFunction?: string;
  login?: string;
}

interface CopilotLauncherOptions extends CopilotOptions {
  placement: "admin" | "inline" | "floating";
  shortcut: string;
  stylesheet: string;
  scripts: string[];
  text: Record<string, string>;
}

interface CopilotFrameElement extends HTMLElement {
  iframe: HTMLIFrameElement;
  options: CopilotOptions;
  memory: object;
  send(type: string, detail?: object): void;
  sendState(): void;
}

interface CopilotPanelSetup {
  options: CopilotLauncherOptions;
  memory: { values: Record<string, number | undefined>; save(changes: object): void };
  isolated(name: string, ...children: Node[]): HTMLElement;
  close(): void;
}

interface CopilotPanel {
  frame: CopilotFrameElement;
  show(open: boolean, focus: boolean, sheet?: string): void;
}
