/** Saves a response as a file, under the name that the server gave it. @param {Response} response */
export async function download(response) {
  const disposition = response.headers.get("Content-Disposition") ?? "";
  const [, quoted, encoded] = /filename(?:="(.+)"|\*=utf-8''(.+))/.exec(disposition) ?? [];
  const link = document.createElement("a");
  link.download = encoded ? decodeURIComponent(encoded) : (quoted ?? "export.csv");
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
