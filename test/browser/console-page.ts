import { afterAll, afterEach, beforeAll, beforeEach, expect } from '@jest/globals';
import axe from 'axe-core';
import { join } from 'node:path';
import type { Browser, Locator, Page } from 'playwright-core';
import { launchChromium } from '../support/chromium.ts';

/** A folder that gets a picture of each screen that is checked. */
const pictures = process.env.LUGE_SCREENSHOTS;

/** A new page for each test. The test fails if it throws, opens an alert, or asks another host for anything. */
export function consolePage(served: { url: string }) {
  let browser: Browser;
  let mishaps: string[];
  let looks = 0;

  beforeAll(async () => void (browser = await launchChromium()));
  afterAll(() => browser?.close());
  beforeEach(async () => {
    mishaps = [];
    const context = await browser.newContext({
      viewport: { width: Number(process.env.LUGE_BROWSER_WIDTH ?? 1280), height: 800 },
      reducedMotion: 'reduce',
    });
    const page = (self.page = await context.newPage());
    page.setDefaultTimeout(20_000);
    page.on('pageerror', (error) => mishaps.push(String(error)));
    page.on('console', (message) => /Content Security/i.test(message.text()) && mishaps.push(message.text()));
    page.on(
      'request',
      (request) => request.url().startsWith('http://127.0.0.1:') || mishaps.push(request.url()),
    );
    page.on('dialog', (dialog) => {
      mishaps.push(`${dialog.type()}: ${dialog.message()}`);
      void dialog.dismiss();
    });
  });
  afterEach(async () => {
    await self.page.context().close();
    expect(mishaps).toEqual([]);
  });

  const self = {
    page: undefined as Page,
    open: (path: string, url = served.url) => self.page.goto(`${url}/#${path}`),
    see: (text: string | RegExp) => self.page.getByText(text).first().waitFor(),
    find: (role, name: string) => self.page.getByRole(role, { name, exact: true }),
    press: (name: string) => self.find('button', name).click(),

    /** Opens a picker, and gives its options' text. */
    async options(picker: string) {
      await self.find('combobox', picker).click();
      const texts = await self.page.getByRole('option').allTextContents();
      await self.page.keyboard.press('Escape');
      return texts.map((text) => text.replace(/\s+/g, ' ').trim());
    },

    async pick(picker: string, option: string) {
      await self.find('combobox', picker).click();
      await self.page.getByRole('option', { name: new RegExp(`^${option}`) }).click();
    },

    async tooltip(picker: string, option: string) {
      await self.find('combobox', picker).click();
      await self.page.getByRole('option', { name: new RegExp(`^${option}`) }).hover();
      const text = await self.page.getByRole('tooltip').textContent();
      await self.page.keyboard.press('Escape');
      return text;
    },

    /** Gives what the review says. */
    async review() {
      await self.press('Review and save');
      await self.page.getByRole('dialog').getByRole('list').waitFor();
      return self.page.getByRole('dialog').textContent();
    },

    async save() {
      await self.press('Save');
      await self.see(/^Saved \d/);
      await self.page.getByRole('dialog').waitFor({ state: 'detached' });
    },

    /** Reaches a control by Tab alone, from wherever the focus is, and presses Enter or Space on it. */
    async pressByKeyboard(name: string, role = 'button') {
      await self.tabTo(self.find(role, name));
      await self.page.keyboard.press(role === 'button' || role === 'link' ? 'Enter' : 'Space');
    },

    async tabTo(control: Locator) {
      await control.and(self.page.locator(':not(:disabled)')).waitFor();
      for (let presses = 0; !(await control.evaluate((element) => element.matches(':focus'))); presses++) {
        expect(presses).toBeLessThan(100);
        await self.page.keyboard.press('Tab');
      }
    },

    /** Expects no finding from axe, and nothing off the screen's side, in both themes and at both widths. */
    async expectAccessible() {
      await self.page.evaluate(axe.source);
      const [viewport, name] = [self.page.viewportSize(), expect.getState().currentTestName];
      const scheme = await self.page.evaluate<string>('document.documentElement.style.colorScheme');
      looks++;
      for (const [width, theme] of [
        [1280, 'light'],
        [1280, 'dark'],
        [390, 'light'],
        ...(pictures ? [[390, 'dark']] : []),
      ] as [number, string][]) {
        await self.page.setViewportSize({ ...viewport, width });
        await self.page.evaluate(`document.documentElement.style.colorScheme = '${theme}'`);
        const { violations, passes } = await self.page.evaluate<axe.AxeResults>('axe.run()');
        const found = violations.flatMap(({ id, nodes }) =>
          nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
        );
        const overflowing = await self.page.evaluate(
          `[...document.querySelectorAll('html, main, dialog, [role=listbox], [role=tooltip]')].filter((part) => {
             const { left, right } = part.getBoundingClientRect();
             return left < 0 || right > innerWidth || (part.matches('html, main') && part.scrollWidth > part.clientWidth);
           }).map((part) => part.tagName)`,
        );
        if (pictures)
          await self.page.screenshot({
            path: join(pictures, `${name.replace(/\W+/g, '-').slice(-50)}-${looks}-${width}-${theme}.png`),
          });
        expect({ width, theme, found, overflowing }).toEqual({ width, theme, found: [], overflowing: [] });
        expect(passes.map(({ id }) => id)).toContain('color-contrast');
      }
      await self.page.setViewportSize(viewport);
      await self.page.evaluate(`document.documentElement.style.colorScheme = '${scheme}'`);
    },
  };
  return self;
}
